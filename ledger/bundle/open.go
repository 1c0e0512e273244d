package bundle

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// Method is a way to sign.
type Method string

// The signing methods.
const (
	MethodKey     Method = "key"
	MethodAgent   Method = "ssh-agent"
	MethodKeyless Method = "keyless"
)

// DefaultKeyName is the default key's file in the user's config folder.
const DefaultKeyName = "signing_key"

// SigningSettings is the [signing] table of the user's own config.
// The zero value signs with the default key.
type SigningSettings struct {
	Method Method `toml:"method" json:"method"`
	// Key is an SSH key file. Where it is a public key or has a passphrase, ssh-agent signs.
	Key string `toml:"key" json:"key"`
	// SigningConfig is the signing_config.json of a private Sigstore instance.
	SigningConfig string `toml:"signing_config" json:"signing_config"`
}

// DefaultSigningSettings signs with the key that [CreateKey] makes.
func DefaultSigningSettings() SigningSettings { return SigningSettings{Method: MethodKey} }

// Validate refuses an unknown method, and a setting that the method would ignore.
func (s SigningSettings) Validate() error {
	switch {
	case s.Method != "" && s.Method != MethodKey && s.Method != MethodAgent && s.Method != MethodKeyless:
		return fmt.Errorf("signing.method is %q; it can be %q, %q or %q", s.Method, MethodKey, MethodAgent, MethodKeyless)
	case s.Method == MethodKeyless && s.Key != "":
		return errors.New("signing.key is set, but keyless signing uses no key")
	case s.Method != MethodKeyless && s.SigningConfig != "":
		return fmt.Errorf("signing.signing_config is set, but signing.method is not %q", MethodKeyless)
	}
	return nil
}

// Open returns the signer that the settings name. The default key lives in
// configDir, the user's Ownproof folder, and is created on first use.
func Open(ctx context.Context, settings SigningSettings, configDir string) (Signer, error) {
	if err := settings.Validate(); err != nil {
		return nil, checks.Failf(checks.Invalid, "mend the [signing] table of your own config", "%w", err)
	}
	switch {
	case settings.Method == MethodKeyless:
		if settings.SigningConfig == "" {
			return KeylessSigner(nil, nil), nil
		}
		config, err := readUserFile(settings.SigningConfig, configDir)
		return KeylessSigner(nil, config), err
	case settings.Key != "":
		data, err := readUserFile(settings.Key, configDir)
		if err != nil {
			return nil, err
		}
		return ParseSigner(ctx, settings.Key, data)
	case settings.Method == MethodAgent:
		return agentSigner(ctx, nil)
	case configDir == "":
		return nil, checks.Failf(checks.Invalid, "set HOME or XDG_CONFIG_HOME", "there is no folder to keep the signing key in")
	}
	path := filepath.Join(configDir, DefaultKeyName)
	if err := CreateKey(path); err != nil {
		return nil, fmt.Errorf("creating the signing key: %w", err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the signing key: %w", err)
	}
	return ParseSigner(ctx, path, data)
}

// readUserFile reads a path from the user's config, which is relative to that config.
func readUserFile(path, configDir string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(configDir, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, checks.Failf(checks.Invalid, "mend the [signing] table of your own config", "%w", err)
	}
	return data, nil
}

// ParseSigner returns a signer for the content of an SSH key file. Errors call it by name.
func ParseSigner(ctx context.Context, name string, data []byte) (Signer, error) {
	unusable := func(err error) error {
		return checks.Failf(checks.Invalid, "name an Ed25519, ECDSA or RSA key made by ssh-keygen", "%s: %w", name, err)
	}
	data = text.Decode(data)
	if block, _ := pem.Decode(data); block == nil {
		public, err := parsePublicKey(data)
		if err != nil {
			return nil, unusable(err)
		}
		return agentSigner(ctx, public)
	}
	private, err := ssh.ParsePrivateKey(data)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		if locked.PublicKey == nil {
			return nil, checks.Failf(checks.Invalid, "add it to ssh-agent, and name its .pub file instead", "%s has a passphrase", name)
		}
		return agentSigner(ctx, locked.PublicKey)
	} else if err != nil {
		return nil, unusable(err)
	}
	signer, err := newKeySigner(private)
	if err != nil {
		return nil, unusable(err)
	}
	return signer, nil
}

// CreateKey writes a new P-256 key in OpenSSH's format, unless the file exists.
// Of several processes that race, all end up with the same whole key.
func CreateKey(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(key, "ownproof")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(pem.Encode(draft, block), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// A link never replaces a key. Renaming is for file systems without links.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return os.Rename(draft.Name(), path)
	}
	return nil
}
