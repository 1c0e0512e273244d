// Package passkey verifies WebAuthn ceremonies offline.
//
// The ceremonies run on a page that Ownproof serves at http://localhost, so that is the
// relying party on every machine. An assertion's challenge is the digest of the record it
// vouches for, which is what keeps it from being replayed for another; no server state or
// signature counter is involved.
package passkey

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	// The parent package, protocol, is left out for what it costs at start-up.
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"

	"github.com/ownproof/ownproof/checks"
)

// RelyingParty is the WebAuthn relying party id of every Ownproof passkey.
const RelyingParty = "localhost"

// The layout of authenticator data (WebAuthn section 6.1).
const (
	flagsAt            = sha256.Size
	headerSize         = flagsAt + 1 + 4 // then the signature counter
	credentialLengthAt = headerSize + 16 // after the AAGUID

	userPresent   = 0x01
	userVerified  = 0x04
	hasCredential = 0x40
)

// Challenge is the WebAuthn challenge that stands for a digest: its bytes, in unpadded base64url.
func Challenge(digest checks.Digest) string {
	raw, err := hex.DecodeString(string(digest))
	if err != nil {
		raw = []byte(digest)
	}
	return base64.RawURLEncoding.EncodeToString(raw)
}

// Verify checks that one of keys made assertion over challenge, after verifying its user.
func Verify(keys []checks.Passkey, assertion *checks.Assertion, challenge checks.Digest) error {
	if assertion == nil {
		return errors.New("the passkey assertion is missing")
	}
	at := slices.IndexFunc(keys, func(k checks.Passkey) bool { return k.ID == assertion.CredentialID })
	if at < 0 {
		return errors.New("the passkey is not enrolled for this signer")
	}
	key, err := parseKey(keys[at])
	if err != nil {
		return err
	}
	if err := checkCeremony("webauthn.get", assertion.ClientDataJSON, assertion.AuthenticatorData, challenge); err != nil {
		return err
	}
	clientData := sha256.Sum256(assertion.ClientDataJSON)
	signed := slices.Concat(assertion.AuthenticatorData, clientData[:])
	if valid, err := webauthncose.VerifySignature(key, signed, assertion.Signature); err != nil || !valid {
		return errors.New("the passkey's signature is not valid")
	}
	return nil
}

// Validate checks that key is well formed, as a signers file must hold it.
func Validate(key checks.Passkey) error {
	if id, err := base64.RawURLEncoding.DecodeString(key.ID); err != nil || len(id) == 0 {
		return errors.New("the passkey's id is not unpadded base64url")
	}
	_, err := parseKey(key)
	return err
}

func parseKey(key checks.Passkey) (any, error) {
	cose, err := base64.RawURLEncoding.DecodeString(key.PublicKey)
	if err != nil {
		return nil, errors.New("the passkey's public key is not unpadded base64url")
	}
	parsed, err := webauthncose.ParsePublicKey(cose)
	if err != nil {
		return nil, fmt.Errorf("the passkey's public key cannot be used: %w", err)
	}
	return parsed, nil
}

// Registration is what a browser returns when it creates a credential.
type Registration struct {
	ClientDataJSON    []byte `json:"client_data_json"`
	AttestationObject []byte `json:"attestation_object"`
}

// Register returns the credential that r created in answer to challenge.
// The authenticator's make is not checked: whoever merges the enrolment vouches for it.
func Register(r Registration, challenge checks.Digest) (checks.Passkey, error) {
	var object struct {
		AuthData []byte `cbor:"authData"`
	}
	if err := webauthncbor.Unmarshal(r.AttestationObject, &object); err != nil {
		return checks.Passkey{}, fmt.Errorf("the browser's attestation object cannot be read: %w", err)
	}
	data := object.AuthData
	if err := checkCeremony("webauthn.create", r.ClientDataJSON, data, challenge); err != nil {
		return checks.Passkey{}, err
	}
	errNoCredential := errors.New("the authenticator returned no credential")
	if data[flagsAt]&hasCredential == 0 || len(data) < credentialLengthAt+2 {
		return checks.Passkey{}, errNoCredential
	}
	idLength, rest := int(binary.BigEndian.Uint16(data[credentialLengthAt:])), data[credentialLengthAt+2:]
	if len(rest) <= idLength {
		return checks.Passkey{}, errNoCredential
	}
	id, rest := rest[:idLength], rest[idLength:]
	keyLength, err := webauthncbor.UnmarshalFirst(rest, &webauthncose.PublicKeyData{}) // extensions may follow
	if err != nil {
		return checks.Passkey{}, fmt.Errorf("the passkey's public key cannot be read: %w", err)
	}
	encode := base64.RawURLEncoding.EncodeToString
	key := checks.Passkey{ID: encode(id), PublicKey: encode(rest[:keyLength])}
	return key, Validate(key)
}

func checkCeremony(kind string, clientDataJSON, authenticatorData []byte, challenge checks.Digest) error {
	var client struct {
		Type        string `json:"type"`
		Challenge   string `json:"challenge"`
		Origin      string `json:"origin"`
		CrossOrigin bool   `json:"crossOrigin"`
	}
	if err := json.Unmarshal(clientDataJSON, &client); err != nil {
		return fmt.Errorf("the passkey's client data cannot be read: %w", err)
	}
	origin, err := url.Parse(client.Origin)
	party := sha256.Sum256([]byte(RelyingParty))
	switch {
	case client.Type != kind:
		return fmt.Errorf("the passkey ceremony is %q, not %q", client.Type, kind)
	case challenge == "" || client.Challenge != Challenge(challenge):
		return errors.New("the passkey vouched for another record")
	case err != nil || origin.Scheme != "http" || origin.Hostname() != RelyingParty || client.CrossOrigin:
		return fmt.Errorf("the passkey was used at %q, not on Ownproof's own page", client.Origin)
	case len(authenticatorData) < headerSize || !bytes.HasPrefix(authenticatorData, party[:]):
		return errors.New("the passkey belongs to another relying party")
	case authenticatorData[flagsAt]&(userPresent|userVerified) != userPresent|userVerified:
		return errors.New("the passkey did not verify its user with a PIN or biometric")
	}
	return nil
}
