package bundle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ownproof/ownproof/checks"
)

// Keyless signs and verifies with Sigstore certificates. The package keyless
// implements it; a program that does not link that asks ownproof-check.
type Keyless interface {
	// Sign returns a bundle for an in-toto payload. An empty signingConfig means the public instance.
	Sign(ctx context.Context, payload, signingConfig []byte) ([]byte, error)
	// Verify returns the payload of a bundle that holds under a trusted root.
	Verify(data, trustedRoot []byte) (payload []byte, by Identity, err error)
}

// KeylessSigner signs through keyless, or through ownproof-check when that is nil.
func KeylessSigner(keyless Keyless, signingConfig []byte) Signer {
	return keylessSigner{cmp.Or[Keyless](keyless, delegate{}), signingConfig}
}

type keylessSigner struct {
	keyless Keyless
	config  []byte
}

func (keylessSigner) Identity() Identity { return Identity{} }

func (s keylessSigner) seal(ctx context.Context, payload []byte) ([]byte, error) {
	return s.keyless.Sign(ctx, payload, s.config)
}

func openKeyless(data []byte, trust Trust) ([]byte, Identity, error) {
	if len(trust.Root) == 0 {
		return nil, Identity{}, checks.Failf(checks.Unverified,
			"If it is keyless, pin a root on the default branch: ownproof-check keyless root > "+TrustedRootPath,
			"the bundle names no key, and no Sigstore trusted root is pinned")
	}
	return cmp.Or[Keyless](trust.Keyless, delegate{}).Verify(data, trust.Root)
}

// delegate is the client of [Serve].
type delegate struct{}

type delegateRequest struct {
	Sign   bool   `json:"sign"`
	Data   []byte `json:"data"`
	Config []byte `json:"config"` // the signing config, or the trusted root
}

type delegateReply struct {
	Data    []byte         `json:"data"`
	By      Identity       `json:"by"`
	Verdict checks.Verdict `json:"verdict"`
	Error   string         `json:"error"`
	Hint    string         `json:"hint"`
}

func (delegate) Sign(ctx context.Context, payload, signingConfig []byte) ([]byte, error) {
	reply, err := ask(ctx, delegateRequest{Sign: true, Data: payload, Config: signingConfig})
	return reply.Data, err
}

func (delegate) Verify(data, trustedRoot []byte) ([]byte, Identity, error) {
	reply, err := ask(context.Background(), delegateRequest{Data: data, Config: trustedRoot})
	return reply.Data, reply.By, err
}

func ask(ctx context.Context, request delegateRequest) (reply delegateReply, err error) {
	const hint = "Install the same version of ownproof-check beside ownproof."
	program, err := findChecker()
	if err != nil {
		return reply, checks.Failf(checks.Unsupported, hint, "keyless bundles need ownproof-check: %w", err)
	}
	input, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	cmd := exec.CommandContext(ctx, program, "keyless", "serve")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &reply)
	}
	if err != nil {
		return reply, checks.Failf(checks.Error, hint, "%s: %w", program, cmp.Or(ctx.Err(), err))
	}
	if reply.Verdict != checks.Pass {
		return reply, &checks.Failure{Verdict: reply.Verdict, Hint: reply.Hint, Err: errors.New(reply.Error)}
	}
	return reply, nil
}

func findChecker() (string, error) {
	const name = "ownproof-check"
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(name)
}

// Serve answers one request from a program that does not link Sigstore.
func Serve(ctx context.Context, keyless Keyless, in io.Reader, out io.Writer) error {
	var request delegateRequest
	err := json.NewDecoder(in).Decode(&request)
	if err != nil {
		return err
	}
	reply := delegateReply{Verdict: checks.Pass}
	if request.Sign {
		reply.Data, err = keyless.Sign(ctx, request.Data, request.Config)
	} else {
		reply.Data, reply.By, err = keyless.Verify(request.Data, request.Config)
	}
	if err != nil {
		reply = delegateReply{Error: err.Error()}
		reply.Verdict, reply.Hint = checks.Classify(err)
	}
	return json.NewEncoder(out).Encode(reply)
}
