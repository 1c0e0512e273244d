package provenance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/internal/version"
)

const (
	requestTimeout = 10 * time.Second
	cacheLifetime  = time.Hour
	largestAnswer  = 8 << 20
	cacheFormat    = "v1" // names the cache's folder; a file in it is the body of an answer
)

// Service is one metadata API.
type Service struct {
	URL   string
	Token string // sent to that URL's origin alone
}

// Client asks the publishers' services. Nothing in a repository chooses a host that it calls.
type Client struct {
	GitHub, HuggingFace, MCPRegistry Service
	CacheDir                         string // empty for no cache
	Timeout                          time.Duration
}

// NewClient takes the services' addresses and tokens from the environment.
func NewClient() *Client {
	c := &Client{
		GitHub:      Service{cmp.Or(os.Getenv("OWNPROOF_GITHUB_API_URL"), "https://api.github.com"), cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))},
		HuggingFace: Service{cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), os.Getenv("HF_TOKEN")},
		MCPRegistry: Service{URL: cmp.Or(os.Getenv("OWNPROOF_MCP_REGISTRY_URL"), "https://registry.modelcontextprotocol.io")},
		Timeout:     requestTimeout,
	}
	if server := os.Getenv("GITHUB_SERVER_URL"); server != "" && server != "https://github.com" {
		c.GitHub.Token = "" // it is an Enterprise server's
	}
	if dir, err := os.UserCacheDir(); err == nil {
		c.CacheDir = filepath.Join(dir, "ownproof", "metadata")
	}
	return c
}

func (s Service) host() string {
	if parsed, err := url.Parse(s.URL); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return "the metadata service"
}

var errNotFound = errors.New("not found")

// get decodes the JSON at route, which is already escaped.
func get[T any](ctx context.Context, c *Client, service Service, route string) (answer T, err error) {
	address := strings.TrimSuffix(service.URL, "/") + route
	cached := filepath.Join(c.CacheDir, cacheFormat, string(checks.Sum("metadata", address, service.Token)))
	if info, err := os.Stat(cached); c.CacheDir != "" && err == nil && time.Since(info.ModTime()) < cacheLifetime {
		if body, err := os.ReadFile(cached); err == nil && json.Unmarshal(body, &answer) == nil {
			return answer, nil
		}
	}
	body, err := c.fetch(ctx, address, service.Token)
	if err == nil && json.Unmarshal(body, &answer) != nil {
		err = errors.New("its answer is not the JSON expected")
	}
	if err != nil {
		return answer, fmt.Errorf("%s: %w", service.host(), err)
	}
	if c.CacheDir != "" {
		_ = safefile.Write(cached, body, 0o600) // without it the next run asks again
	}
	return answer, nil
}

func (c *Client) fetch(ctx context.Context, address, token string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "ownproof/"+version.Number)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Timeout: c.Timeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != request.URL.Scheme || next.URL.Host != request.URL.Host || len(via) > 5 {
			return http.ErrUseLastResponse // a renamed repository stays on its host
		}
		return nil
	}}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return nil, fmt.Errorf("no answer in %s", c.Timeout)
	} else if ok {
		return nil, failure.Err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusUnprocessableEntity:
		return nil, errNotFound
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return nil, fmt.Errorf("refused with status %d; it may be private, or want a token or a pause", response.StatusCode)
	default:
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	if len(body) > largestAnswer {
		return nil, fmt.Errorf("its answer is larger than %d MB", largestAnswer>>20)
	}
	return body, err
}
