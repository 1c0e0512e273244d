package keyless_test

import (
	"crypto"
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/ownproof/ownproof/ledger/bundle/keyless"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func signed[T metadata.Roles](role *metadata.Metadata[T], key ed25519.PrivateKey) []byte {
	must(role.Sign(must(signature.LoadSigner(key, crypto.Hash(0)))))
	return must(role.ToBytes(false))
}

func TestTheTrustedRootComesOnlyAsItsMirrorSignedIt(t *testing.T) {
	const name, content = "trusted_root.json", `{"mediaType": "the real one"}`
	public, key, _ := ed25519.GenerateKey(nil)
	expiry := time.Now().Add(time.Hour)
	root, targets := metadata.Root(expiry), metadata.Targets(expiry)
	root.Signed.ConsistentSnapshot = false
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		must(0, root.Signed.AddKey(must(metadata.KeyFromPublicKey(public)), role))
	}
	targets.Signed.Targets[name] = must(metadata.TargetFile().FromBytes(name, []byte(content), "sha256"))
	for served, accepted := range map[string]bool{content: true, `{"mediaType": "a forged one"}`: false} {
		files := map[string][]byte{
			name: []byte(served), "targets.json": signed(targets, key),
			"snapshot.json": signed(metadata.Snapshot(expiry), key), "timestamp.json": signed(metadata.Timestamp(expiry), key),
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if data, found := files[path.Base(r.URL.Path)]; found {
				_, _ = w.Write(data)
			} else {
				http.NotFound(w, r)
			}
		}))
		got, err := keyless.FetchTrustedRoot(t.Context(), keyless.Mirror{URL: server.URL, Root: signed(root, key)})
		if (err == nil) != accepted || accepted && string(got) != content {
			t.Errorf("served %s: got %s, %v", served, got, err)
		}
		server.Close()
		root.ClearSignatures()
		targets.ClearSignatures()
	}
}
