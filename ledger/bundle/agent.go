package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ownproof/ownproof/checks"
)

// agentSigner signs with the wanted key in ssh-agent, or with its only usable key.
func agentSigner(ctx context.Context, want ssh.PublicKey) (Signer, error) {
	const addHint = "run ssh-add with your signing key"
	var held []*agent.Key
	err := withAgent(ctx, func(client agent.ExtendedAgent) (err error) {
		held, err = client.List()
		return err
	})
	if err != nil {
		return nil, checks.Failf(checks.Error, "start ssh-agent, then "+addHint, "cannot reach ssh-agent: %w", err)
	}
	var usable []ssh.PublicKey
	for _, entry := range held {
		key, err := ssh.ParsePublicKey(entry.Blob)
		if err == nil && checkKeyType(key) == nil && (want == nil || bytes.Equal(entry.Blob, want.Marshal())) {
			usable = append(usable, key)
		}
	}
	switch {
	case len(usable) == 0 && want != nil:
		return nil, checks.Failf(checks.Error, addHint, "ssh-agent does not hold the key %s", ssh.FingerprintSHA256(want))
	case len(usable) == 0:
		return nil, checks.Failf(checks.Error, addHint, "ssh-agent holds no Ed25519, ECDSA or RSA key")
	case len(usable) > 1 && want == nil:
		return nil, checks.Failf(checks.Invalid, "set signing.key to the .pub file of the one to sign with", "ssh-agent holds %d keys", len(usable))
	}
	key := usable[0]
	var flags agent.SignatureFlags
	if key.Type() == ssh.KeyAlgoRSA {
		flags = agent.SignatureFlagRsaSha256
	}
	return keySigner{key, func(ctx context.Context, message []byte) (signed *ssh.Signature, err error) {
		if len(message) > maxAgentMessage {
			return nil, checks.Failf(checks.Error, "sign with a key file, or split the change",
				"the evidence is %d KB, and ssh-agent signs at most %d KB", len(message)>>10, maxAgentMessage>>10)
		}
		err = withAgent(ctx, func(client agent.ExtendedAgent) (err error) {
			signed, err = client.SignWithFlags(key, message, flags)
			return err
		})
		return signed, err
	}}, nil
}

// maxAgentMessage leaves room for the key in OpenSSH's 256 KB request.
const maxAgentMessage = 252 << 10

func withAgent(ctx context.Context, use func(agent.ExtendedAgent) error) error {
	var conn io.ReadWriteCloser
	var err error
	switch socket := os.Getenv("SSH_AUTH_SOCK"); {
	case runtime.GOOS == "windows":
		conn, err = os.OpenFile(cmp.Or(socket, `\\.\pipe\openssh-ssh-agent`), os.O_RDWR, 0)
	case socket == "":
		err = errors.New("SSH_AUTH_SOCK is not set")
	default:
		conn, err = new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return use(agent.NewClient(conn))
}
