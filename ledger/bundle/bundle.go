package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

const (
	// MaxSize is the largest bundle that is signed or verified, in bytes.
	MaxSize = 32 << 20
	// TrustedRootPath is where a repository pins its Sigstore trusted root, on the default branch.
	TrustedRootPath = ".ownproof/trusted_root.json"

	mediaType = "application/vnd.dev.sigstore.bundle.v0.3+json"
)

// Identity is who made a signature: a key, or the subject of a Sigstore certificate.
type Identity struct {
	Fingerprint string `json:"fingerprint,omitempty"` // "SHA256:…", as ssh-keygen prints it
	PublicKey   string `json:"public_key,omitempty"`  // an SSH public key line without a comment

	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"` // an email address, or a workflow's URL with its ref
	// Repository (a URL) and Ref say where a CI job ran. Other repositories can
	// call a reusable workflow, so its Subject alone does not identify a job.
	Repository string `json:"repository,omitempty"`
	Ref        string `json:"ref,omitempty"`
}

// String is the key's fingerprint or the certificate's subject.
func (i Identity) String() string { return cmp.Or(i.Fingerprint, i.Subject) }

// Signer makes bundles. Get one from [Open].
type Signer interface {
	// Identity is the signing key. It is empty for keyless signing, where only the bundle tells.
	Identity() Identity
	seal(ctx context.Context, payload []byte) ([]byte, error)
}

// Sign returns a Sigstore bundle that holds the statement.
func Sign(ctx context.Context, signer Signer, statement Statement) ([]byte, error) {
	payload, err := statement.encode()
	if err != nil {
		return nil, err
	}
	data, err := signer.seal(ctx, payload)
	if err != nil {
		return nil, fmt.Errorf("signing the evidence: %w", err)
	}
	if len(data) > MaxSize {
		return nil, checks.Failf(checks.Error, "split the change into smaller ones", "the evidence is over the limit of %d MB per bundle", MaxSize>>20)
	}
	return data, nil
}

// Trust is what verifying a keyless bundle takes. The zero value verifies key-signed ones.
type Trust struct {
	// Root is the content of [TrustedRootPath].
	Root []byte
	// Keyless is nil in a program that does not link Sigstore.
	Keyless Keyless
}

// Verified is a statement whose signature holds.
type Verified struct {
	Statement
	By Identity
}

// Verify checks a bundle's signature without any network. A bundle that fails
// gives an error with the verdict [checks.Unverified]; any other verdict means
// that it could not be checked.
func Verify(data []byte, trust Trust) (*Verified, error) {
	payload, by, err := open(data, trust)
	var statement Statement
	if err == nil {
		statement, err = decodeStatement(payload)
	}
	if _, classified := errors.AsType[*checks.Failure](err); classified {
		return nil, err
	} else if err != nil {
		return nil, checks.Failf(checks.Unverified, "ask its signer to sign and send the evidence again", "%w", err)
	}
	return &Verified{statement, by}, nil
}

// document is a key-signed Sigstore bundle. The hint is the whole public key,
// so that a signature can be checked when its key is enrolled nowhere.
type document struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint string `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope struct {
		Payload     []byte       `json:"payload"`
		PayloadType string       `json:"payloadType"`
		Signatures  [1]signature `json:"signatures"`
	} `json:"dsseEnvelope"`
}

type signature struct {
	Sig []byte `json:"sig"`
}

func encodeDocument(by Identity, payload, sig []byte) ([]byte, error) {
	doc := document{MediaType: mediaType}
	doc.Material.PublicKey.Hint = by.PublicKey
	doc.Envelope.Payload, doc.Envelope.PayloadType, doc.Envelope.Signatures[0].Sig = payload, PayloadType, sig
	return json.Marshal(doc)
}

// open returns the payload of a bundle whose signature holds.
func open(data []byte, trust Trust) ([]byte, Identity, error) {
	if len(data) > MaxSize {
		return nil, Identity{}, fmt.Errorf("the bundle is over the limit of %d MB", MaxSize>>20)
	}
	data = text.Decode(data)
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, Identity{}, fmt.Errorf("not a Sigstore bundle: %w", err)
	}
	payload, sig := doc.Envelope.Payload, doc.Envelope.Signatures[0].Sig
	if doc.Envelope.PayloadType != PayloadType {
		return nil, Identity{}, errors.New("the bundle holds no in-toto statement")
	}
	if doc.Material.PublicKey.Hint == "" {
		return openKeyless(data, trust)
	}
	key, err := parsePublicKey([]byte(doc.Material.PublicKey.Hint))
	if err != nil {
		return nil, Identity{}, fmt.Errorf("the bundle's key: %w", err)
	}
	by := identityOf(key)
	if !verifySignature(key, dsse.PAE(PayloadType, payload), sig) {
		return nil, by, errors.New("the signature does not match the content")
	}
	// Nothing may ride along outside the signature.
	if expected, err := encodeDocument(by, payload, sig); err != nil || !sameJSON(data, expected) {
		return nil, by, errors.New("the bundle was altered after signing")
	}
	return payload, by, nil
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return string(a) == string(b) || json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
