package retry_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/forge/retry"
)

func TestRateLimit(t *testing.T) {
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1090"}}
	for _, test := range []struct {
		status  int
		header  http.Header
		body    string
		attempt int
		want    time.Duration // 0 when it is no rate limit
	}{
		{429, http.Header{"Retry-After": {"7"}}, "Retry later", 0, 7 * time.Second},
		{403, http.Header{"Retry-After": {"7"}}, "", 2, 7 * time.Second},
		{403, spent, "", 0, 90 * time.Second},
		{429, nil, "", 0, time.Minute},
		{403, nil, "You have exceeded a secondary rate limit", 1, 2 * time.Minute},
		{403, nil, "Resource not accessible by integration", 0, 0},
		{200, spent, "", 0, 0},
	} {
		response := &http.Response{StatusCode: test.status, Header: test.header, Body: io.NopCloser(strings.NewReader(test.body))}
		wait, limited := retry.RateLimit(response, test.attempt, time.Unix(1000, 0))
		body, _ := io.ReadAll(response.Body)
		if limited != (test.want > 0) || limited && wait != test.want || string(body) != test.body {
			t.Errorf("%+v: wait %s, limited %t, body %q", test, wait, limited, body)
		}
	}
}
