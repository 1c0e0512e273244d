// Package retry repeats forge API requests without making duplicates.
package retry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	attempts = 4
	// longestWait is for one rate limit. A job that waited for an hourly one would hold up the merge.
	longestWait = 130 * time.Second
	firstPause  = 250 * time.Millisecond
	timeout     = 30 * time.Second
)

// errUncertain marks a write that the server may or may not have carried out.
var errUncertain = errors.New("no clear answer")

// Client waits out rate limits and repeats reads. Wrap writes in [Write].
func Client() *http.Client {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.ResponseHeaderTimeout = timeout
	return &http.Client{
		Transport: transport{base},
		// The libraries add the token to every request they send.
		CheckRedirect: func(request *http.Request, via []*http.Request) error {
			if request.URL.Host != via[0].URL.Host || len(via) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

type transport struct{ base http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	repeatable := request.Method == http.MethodGet || request.Method == http.MethodPut
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	if request.URL.Host == "" {
		return nil, errors.New("the job's environment names no API server")
	}
	for attempt := 0; ; attempt++ {
		again := request.Clone(request.Context())
		if len(body) > 0 {
			again.Body = io.NopCloser(bytes.NewReader(body))
		}
		response, err := t.base.RoundTrip(again)
		wait, limited := firstPause<<attempt, false
		if err == nil {
			if delay, ok := RateLimit(response, attempt, time.Now()); ok {
				wait, limited = delay, true
			} else if response.StatusCode < 500 && response.StatusCode != http.StatusConflict {
				// go-github would refuse the next request itself, instead of letting it wait here.
				response.Header.Del("X-Ratelimit-Reset")
				return response, nil
			}
			response.Body.Close()
			err = errors.New(response.Status)
		}
		switch {
		case limited && (wait > longestWait || attempt+1 == attempts):
			return nil, fmt.Errorf("rate limited for another %s", wait.Round(time.Second))
		case !limited && !repeatable:
			return nil, fmt.Errorf("%w: %w", errUncertain, err)
		case attempt+1 == attempts:
			return nil, err
		}
		if err := sleep(request.Context(), wait); err != nil {
			return nil, err
		}
	}
}

// RateLimit reports whether a response is a refusal for going too fast, and how long to wait.
func RateLimit(response *http.Response, attempt int, now time.Time) (wait time.Duration, limited bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && response.Header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(now), firstPause<<attempt), true
	}
	// Otherwise only its words tell GitHub's secondary limit from a missing permission.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return time.Minute << attempt, response.StatusCode == http.StatusTooManyRequests || bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}

// Write calls write until it has a clear answer. After an unclear one it asks
// landed first, so that what did arrive is not sent twice. Landed is nil for a
// write that is harmless to repeat.
func Write(ctx context.Context, write func() error, landed func() (bool, error)) error {
	for attempt := 0; ; attempt++ {
		err := write()
		if !errors.Is(err, errUncertain) || attempt+1 == attempts {
			return err
		}
		if err := sleep(ctx, firstPause<<attempt); err != nil {
			return err
		}
		if landed != nil {
			if done, err := landed(); done || err != nil {
				return err
			}
		}
	}
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
