// Package passkeytest is a software authenticator, for tests that need a passkey and no browser.
package passkeytest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/passkey"
)

// Authenticator holds one Ed25519 credential. Change its fields to make it misbehave.
type Authenticator struct {
	Origin       string
	RelyingParty string
	Flags        byte

	id  []byte
	key ed25519.PrivateKey
}

// New returns an authenticator that verifies its user on Ownproof's page.
func New() *Authenticator {
	seed := sha256.Sum256([]byte(rand.Text()))
	return &Authenticator{
		Origin: "http://localhost:4000", RelyingParty: passkey.RelyingParty, Flags: 0x05,
		id: []byte(rand.Text()), key: ed25519.NewKeyFromSeed(seed[:]),
	}
}

// Digest undoes [passkey.Challenge], for a test that reads the challenge from a page.
func Digest(challenge string) checks.Digest {
	raw, _ := base64.RawURLEncoding.DecodeString(challenge) // a bad one fails verification
	return checks.Digest(hex.EncodeToString(raw))
}

// Passkey is the credential as a signers file lists it.
func (a *Authenticator) Passkey() checks.Passkey {
	encode := base64.RawURLEncoding.EncodeToString
	return checks.Passkey{ID: encode(a.id), PublicKey: encode(a.cose())}
}

// Assert vouches for the record with this digest.
func (a *Authenticator) Assert(record checks.Digest) *checks.Assertion {
	client, data := a.clientData("webauthn.get", record), a.header(a.Flags)
	hash := sha256.Sum256(client)
	return &checks.Assertion{
		CredentialID: a.Passkey().ID, AuthenticatorData: data, ClientDataJSON: client,
		Signature: ed25519.Sign(a.key, slices.Concat(data, hash[:])),
	}
}

// Register answers a request to create a credential.
func (a *Authenticator) Register(challenge checks.Digest) passkey.Registration {
	const hasCredential = 0x40
	data := slices.Concat(a.header(a.Flags|hasCredential), make([]byte, 16),
		binary.BigEndian.AppendUint16(nil, uint16(len(a.id))), a.id, a.cose())
	return passkey.Registration{
		ClientDataJSON: a.clientData("webauthn.create", challenge),
		// The CBOR map {"authData": data}.
		AttestationObject: slices.Concat([]byte("\xa1\x68authData\x58"), []byte{byte(len(data))}, data),
	}
}

// cose is the CBOR map {kty: OKP, alg: EdDSA, crv: Ed25519, x: the public key}.
func (a *Authenticator) cose() []byte {
	return append([]byte("\xa4\x01\x01\x03\x27\x20\x06\x21\x58\x20"), a.key[ed25519.SeedSize:]...)
}

func (a *Authenticator) header(flags byte) []byte {
	party := sha256.Sum256([]byte(a.RelyingParty))
	return append(party[:], flags, 0, 0, 0, 0)
}

func (a *Authenticator) clientData(kind string, challenge checks.Digest) []byte {
	return fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q}`, kind, passkey.Challenge(challenge), a.Origin)
}
