package bundle

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/crypto/ssh"

	"github.com/ownproof/ownproof/internal/text"
)

const minRSABits = 2048

// ParseKey reads an SSH public key line, and refuses a key that cannot sign bundles.
func ParseKey(line string) (Identity, error) {
	key, err := parsePublicKey(text.Decode([]byte(line)))
	if err != nil {
		return Identity{}, err
	}
	return identityOf(key), nil
}

func parsePublicKey(line []byte) (ssh.PublicKey, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey(line)
	if err != nil {
		return nil, errors.New("not an SSH public key line")
	}
	return key, checkKeyType(key)
}

// checkKeyType accepts the keys whose SSH signature is a plain one over the
// message. Security keys wrap the message, so no Sigstore verifier takes theirs.
func checkKeyType(key ssh.PublicKey) error {
	switch key.Type() {
	case ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521:
		return nil
	case ssh.KeyAlgoRSA:
		if public, ok := cryptoKey(key).(*rsa.PublicKey); ok && public.N.BitLen() >= minRSABits {
			return nil
		}
		return fmt.Errorf("an RSA key needs at least %d bits", minRSABits)
	}
	return fmt.Errorf("a key of type %s cannot sign evidence; Ed25519, ECDSA and RSA keys can", key.Type())
}

func cryptoKey(key ssh.PublicKey) crypto.PublicKey {
	if key, ok := key.(ssh.CryptoPublicKey); ok {
		return key.CryptoPublicKey()
	}
	return nil
}

func identityOf(key ssh.PublicKey) Identity {
	return Identity{
		Fingerprint: ssh.FingerprintSHA256(key),
		PublicKey:   strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))),
	}
}

// keySigner signs with a key in memory or in ssh-agent.
type keySigner struct {
	key  ssh.PublicKey
	sign func(ctx context.Context, message []byte) (*ssh.Signature, error)
}

func newKeySigner(signer ssh.Signer) (Signer, error) {
	key := signer.PublicKey()
	return keySigner{key, func(_ context.Context, message []byte) (*ssh.Signature, error) {
		if chooser, ok := signer.(ssh.AlgorithmSigner); ok && key.Type() == ssh.KeyAlgoRSA {
			return chooser.SignWithAlgorithm(rand.Reader, message, ssh.KeyAlgoRSASHA256)
		}
		return signer.Sign(rand.Reader, message)
	}}, checkKeyType(key)
}

func (s keySigner) Identity() Identity { return identityOf(s.key) }

func (s keySigner) seal(ctx context.Context, payload []byte) ([]byte, error) {
	message := dsse.PAE(PayloadType, payload)
	signed, err := s.sign(ctx, message)
	if err != nil {
		return nil, err
	}
	sig := signed.Blob
	if _, ok := cryptoKey(s.key).(*ecdsa.PublicKey); ok {
		var pair struct{ R, S *big.Int }
		if err := ssh.Unmarshal(sig, &pair); err != nil {
			return nil, err
		}
		if sig, err = asn1.Marshal(pair); err != nil {
			return nil, err
		}
	}
	// An old agent answers an RSA request with SHA-1.
	if !verifySignature(s.key, message, sig) {
		return nil, fmt.Errorf("the key's %s signature is not one that a bundle can hold", signed.Format)
	}
	return encodeDocument(s.Identity(), payload, sig)
}

func verifySignature(key ssh.PublicKey, message, sig []byte) bool {
	hash := crypto.SHA256
	switch key.Type() {
	case ssh.KeyAlgoECDSA384:
		hash = crypto.SHA384
	case ssh.KeyAlgoECDSA521:
		hash = crypto.SHA512
	}
	digest := func() []byte {
		h := hash.New()
		h.Write(message)
		return h.Sum(nil)
	}
	switch public := cryptoKey(key).(type) {
	case ed25519.PublicKey:
		return ed25519.Verify(public, message, sig)
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(public, digest(), sig)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(public, hash, digest(), sig) == nil
	}
	return false
}
