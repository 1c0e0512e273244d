// Package keyless signs and verifies bundles with Sigstore's short-lived
// certificates. Only ownproof-check links it.
package keyless

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	sigbundle "github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// Sigstore implements [bundle.Keyless].
type Sigstore struct{}

// Verify implements [bundle.Keyless]. Any identity that the root's authority
// certified passes: the caller compares it, and the subjects, with what it trusts.
func (Sigstore) Verify(data, trustedRoot []byte) ([]byte, bundle.Identity, error) {
	entity, err := parse(data)
	if err != nil {
		return nil, bundle.Identity{}, refusal(err)
	}
	envelope, err := entity.Envelope()
	if err != nil {
		return nil, bundle.Identity{}, refusal(err)
	}
	statement, err := envelope.Statement()
	if err != nil || len(statement.GetSubject()) == 0 {
		return nil, bundle.Identity{}, refusal(errors.New("the bundle holds no in-toto statement"))
	}
	by, err := check(entity, trustedRoot, Expected{Digest: "gitCommit:" + statement.GetSubject()[0].GetDigest()["gitCommit"]})
	if err != nil {
		return nil, by, err
	}
	return entity.GetDsseEnvelope().GetPayload(), by, nil
}

// Expected is what a bundle has to be about, and who has to have signed it.
type Expected struct {
	// Artifact is the signed content, unless Digest gives it as "algorithm:hex".
	Artifact io.Reader
	Digest   string
	// Key is a PEM public key. Without one, the bundle needs a certificate,
	// for Issuer and Subject where they are set.
	Key             []byte
	Issuer, Subject string
}

// VerifyArtifact checks any logged Sigstore bundle, such as a release's provenance.
func VerifyArtifact(data, trustedRoot []byte, expected Expected) (bundle.Identity, error) {
	entity, err := parse(data)
	if err != nil {
		return bundle.Identity{}, refusal(err)
	}
	return check(entity, trustedRoot, expected)
}

func parse(data []byte) (*sigbundle.Bundle, error) {
	entity := new(sigbundle.Bundle)
	return entity, entity.UnmarshalJSON(text.Decode(data))
}

func refusal(err error) error {
	return checks.Failf(checks.Unverified, "if Sigstore has added a log or key since the trusted root was pinned, pin it again", "%w", err)
}

func check(entity *sigbundle.Bundle, trustedRoot []byte, expected Expected) (by bundle.Identity, err error) {
	pinned, err := root.NewTrustedRootFromJSON(text.Decode(trustedRoot))
	if err != nil {
		return by, checks.Failf(checks.Invalid, "pin it again: ownproof-check keyless root > "+bundle.TrustedRootPath, "the Sigstore trusted root is unreadable: %w", err)
	}
	material := root.TrustedMaterialCollection{pinned}
	options := []verify.VerifierOption{verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1)}
	who := verify.WithKey()
	if expected.Key != nil {
		key, err := keyMaterial(expected.Key)
		if err != nil {
			return by, checks.Failf(checks.Invalid, "give a public key in PEM form", "the key is unusable: %w", err)
		}
		material = append(material, key)
	} else {
		// A private instance may run no certificate log, and its root then lists none.
		if len(pinned.CTLogs()) > 0 {
			options = append(options, verify.WithSignedCertificateTimestamps(1))
		}
		identity, err := verify.NewShortCertificateIdentity(expected.Issuer, ".", expected.Subject, ".")
		if err != nil {
			return by, err
		}
		who = verify.WithCertificateIdentity(identity)
	}
	what := verify.WithArtifact(expected.Artifact)
	if expected.Artifact == nil {
		algorithm, digits, _ := strings.Cut(expected.Digest, ":")
		digest, err := hex.DecodeString(digits)
		if err != nil || len(digest) == 0 {
			return by, refusal(fmt.Errorf("%.100q is not a digest of the form algorithm:hex", expected.Digest))
		}
		what = verify.WithArtifactDigest(algorithm, digest)
	}
	verifier, err := verify.NewVerifier(material, options...)
	if err != nil {
		return by, err
	}
	result, err := verifier.Verify(entity, verify.NewPolicy(what, who))
	if err != nil {
		return by, refusal(err)
	}
	if cert := result.Signature.Certificate; cert != nil {
		by = bundle.Identity{
			Issuer: cert.Issuer, Subject: cert.SubjectAlternativeName,
			Repository: cert.SourceRepositoryURI, Ref: cert.SourceRepositoryRef,
		}
	}
	return by, nil
}

func keyMaterial(pem []byte) (root.TrustedMaterial, error) {
	key, err := cryptoutils.UnmarshalPEMToPublicKey(text.Decode(pem))
	if err != nil {
		return nil, err
	}
	verifier, err := signature.LoadDefaultVerifier(key)
	if err != nil {
		return nil, err
	}
	return root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(verifier, time.Time{}, time.Time{}), nil
	}), nil
}
