//go:build integration

package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// onLoopbackAlone runs the test again in a network of its own, and reports
// whether this is that run. Fulcio and the timestamp server serve metrics on
// every interface whatever their flags say, and no peer may reach a public host.
func onLoopbackAlone(t *testing.T) bool {
	const marker = "OWNPROOF_TEST_PRIVATE_NETWORK"
	if os.Getenv(marker) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), "unshare", "--user", "--map-root-user", "--net",
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run", forgeSubtests(t))
	cmd.Env = append(os.Environ(), marker+"=1", "OWNPROOF_TEST_BIN="+binDir)
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+"/") {
		t.Fatalf("in the private network: %v", err)
	}
	return false
}

// forgeSubtests selects t, and those of its subtests that -run selects.
func forgeSubtests(t *testing.T) string {
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	return "^" + t.Name() + "$/" + subtests
}

func freePort(t *testing.T) string {
	listener := orFatal(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// startPeer starts a server, waits until ready answers, and returns that answer.
func startPeer(t *testing.T, ready string, cmd *exec.Cmd) []byte {
	t.Helper()
	log := orFatal(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close() })
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(ready); err == nil {
			body, _ := io.ReadAll(response.Body)
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return body
			}
		}
	}
	t.Fatalf("%s did not start:\n%s", cmd.Path, orFatal(os.ReadFile(log.Name()))(t))
	return nil
}

func runPeer(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func saveFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

const (
	signingWorkflow = "acme/app/.github/workflows/ownproof.yml@refs/heads/main"
	signingEmail    = "ada@example.com"
)

// startIssuer serves two OpenID issuers: /person logs in whoever asks, and /ci is GitHub Actions'.
func startIssuer(t *testing.T) string {
	key := jose.JSONWebKey{Key: orFatal(rsa.GenerateKey(rand.Reader, 2048))(t), KeyID: "1", Algorithm: "RS256"}
	signer := orFatal(jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil))(t)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	type fields = map[string]any
	answer := func(pattern string, body func(r *http.Request, issuer string) fields) {
		mux.HandleFunc("/{issuer}"+pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r, server.URL+"/"+r.PathValue("issuer")))
		})
	}
	token := func(issuer, audience string, claims fields) string {
		claims["iss"], claims["aud"], claims["iat"], claims["exp"] = issuer, audience, time.Now().Unix(), time.Now().Add(time.Hour).Unix()
		signed, _ := jwt.Signed(signer).Claims(claims).Serialize()
		return signed
	}
	answer("/.well-known/openid-configuration", func(_ *http.Request, issuer string) fields {
		return fields{
			"issuer": issuer, "jwks_uri": issuer + "/keys", "authorization_endpoint": issuer + "/login", "token_endpoint": issuer + "/token",
			"id_token_signing_alg_values_supported": []string{"RS256"}, "code_challenge_methods_supported": []string{"S256"},
		}
	})
	answer("/keys", func(*http.Request, string) fields { return fields{"keys": []jose.JSONWebKey{key.Public()}} })
	var nonce atomic.Value
	mux.HandleFunc("/person/login", func(w http.ResponseWriter, r *http.Request) {
		nonce.Store(r.FormValue("nonce"))
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=1&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	answer("/token", func(_ *http.Request, issuer string) fields {
		claims := fields{"sub": "1", "email": signingEmail, "email_verified": true, "nonce": nonce.Load()}
		return fields{"access_token": "1", "token_type": "bearer", "id_token": token(issuer, "sigstore", claims)}
	})
	answer("/job", func(r *http.Request, issuer string) fields {
		if r.Header.Get("Authorization") != "Bearer job" {
			return nil
		}
		claims := fields{"sub": "job", "job_workflow_ref": signingWorkflow, "repository": "acme/app", "ref": "refs/heads/main"}
		return fields{"value": token(issuer, r.FormValue("audience"), claims)}
	})
	return server.URL
}

// privateSigstore is real Fulcio, Rekor and timestamp servers.
type privateSigstore struct {
	issuer                     string
	trustedRoot, signingConfig string // files
}

func startSigstore(t *testing.T) privateSigstore {
	s := privateSigstore{issuer: startIssuer(t), trustedRoot: saveFile(t, "root.json", ""), signingConfig: saveFile(t, "config.json", "")}
	config := saveFile(t, "fulcio.yaml", fmt.Sprintf(`
oidc-issuers:
  %[1]s/person: {issuer-url: "%[1]s/person", client-id: sigstore, type: email}
  %[1]s/ci: {issuer-url: "%[1]s/ci", client-id: sigstore, type: ci-provider, ci-provider: actions}
ci-issuer-metadata:
  actions:
    subject-alternative-name-template: "https://forge.test/{{ .job_workflow_ref }}"
    extension-templates: {source-repository-uri: "https://forge.test/{{ .repository }}", source-repository-ref: ref}
`, s.issuer))
	port := freePort(t)
	fulcio := "http://127.0.0.1:" + port
	authority := startPeer(t, fulcio+"/api/v1/rootCert", exec.Command("fulcio", "serve", "--ca=ephemeralca", "--ct-log-url=", "--config-path="+config,
		"--host=127.0.0.1", "--grpc-host=127.0.0.1", "--port="+port, "--grpc-port="+freePort(t), "--metrics-port="+freePort(t)))

	public, private, _ := ed25519.GenerateKey(nil)
	asPEM := func(kind string, der []byte) string {
		return saveFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	port = freePort(t)
	rekor := "http://localhost:" + port
	startPeer(t, rekor+"/healthz", exec.Command("rekor-server", "serve", "--storage-dir="+t.TempDir(), "--hostname=localhost", "--checkpoint-interval=200ms",
		"--signer-filepath="+asPEM("PRIVATE KEY", orFatal(x509.MarshalPKCS8PrivateKey(private))(t)),
		"--http-port="+port, "--grpc-port="+freePort(t), "--http-metrics-port="+freePort(t)))

	port = freePort(t)
	clock := "http://127.0.0.1:" + port + "/api/v1/timestamp"
	chain := startPeer(t, clock+"/certchain", exec.Command("timestamp-server", "serve", "--host=127.0.0.1", "--port="+port,
		"--timestamp-signer=memory", "--disable-ntp-monitoring"))

	const since = ",start-time=2020-01-01T00:00:00Z"
	runPeer(t, "cosign", "trusted-root", "create", "--out="+s.trustedRoot,
		"--fulcio=url="+fulcio+since+",certificate-chain="+saveFile(t, "ca.pem", string(authority)),
		"--tsa=url="+clock+since+",certificate-chain="+saveFile(t, "tsa.pem", string(chain)),
		"--rekor=url="+rekor+since+",origin=localhost,public-key="+asPEM("PUBLIC KEY", orFatal(x509.MarshalPKIXPublicKey(public))(t)))
	const service = since + ",operator=test,api-version="
	runPeer(t, "cosign", "signing-config", "create", "--out="+s.signingConfig, "--rekor-config=ANY", "--tsa-config=ANY",
		"--fulcio=url="+fulcio+service+"1", "--rekor=url="+rekor+service+"2", "--tsa=url="+clock+service+"1", "--oidc-provider=url="+s.issuer+"/person"+service+"1")
	return s
}
