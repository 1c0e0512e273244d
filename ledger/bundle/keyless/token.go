package keyless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore/pkg/oauthflow"

	"github.com/ownproof/ownproof/checks"
)

// audience is also the OAuth client id of every Sigstore instance.
const audience = "sigstore"

// ambientToken returns the CI job's identity token, or "" on a person's machine.
func ambientToken(ctx context.Context) (string, error) {
	if token := strings.TrimSpace(os.Getenv("SIGSTORE_ID_TOKEN")); token != "" {
		return token, nil
	}
	if endpoint := os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL"); endpoint != "" {
		token, err := actionsToken(ctx, endpoint, os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
		if err != nil {
			return "", fmt.Errorf("asking GitHub Actions for an identity token: %w", err)
		}
		return token, nil
	}
	if os.Getenv("CI") != "" {
		return "", checks.Failf(checks.Unsupported,
			"On GitHub give the job `id-token: write`, which a fork's pull request never gets. On GitLab declare SIGSTORE_ID_TOKEN under id_tokens.",
			"this job has no identity token to sign with")
	}
	return "", nil
}

func actionsToken(ctx context.Context, endpoint, bearer string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
	if err != nil {
		return "", err
	}
	query := request.URL.Query()
	query.Set("audience", audience)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	var reply struct{ Value string }
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply); err != nil || reply.Value == "" {
		return "", errors.New("the answer holds no token")
	}
	return reply.Value, nil
}

// login has a person sign in with a browser. Standard input and output belong
// to the caller, so the fallback of typing a code uses the terminal itself.
func login(ctx context.Context, config *root.SigningConfig) (string, error) {
	provider, err := root.SelectService(config.OIDCProviderURLs(), []uint32{1}, time.Now())
	if err != nil {
		return "", checks.Failf(checks.Invalid, "add oidcUrls to it, or set SIGSTORE_ID_TOKEN", "the signing config names no login provider")
	}
	browser.Stdout = os.Stderr
	getter := &oauthflow.InteractiveIDTokenGetter{HTMLPage: oauthflow.DefaultIDTokenGetter.HTMLPage, Input: strings.NewReader("")}
	if terminal, err := os.Open("/dev/tty"); err == nil {
		defer terminal.Close()
		getter.Input = terminal
	}
	fmt.Fprintln(os.Stderr, "Keyless signing publishes your email address in a permanent log.")
	var token *oauthflow.OIDCIDToken
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = oauthflow.OIDConnect(provider.URL, audience, "", "", getter)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", checks.Failf(checks.Error, "try again where a browser can open, or set SIGSTORE_ID_TOKEN", "logging in at %s: %w", provider.URL, err)
		}
		return token.RawString, nil
	}
}
