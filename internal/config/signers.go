package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/passkey"
)

// Signers is .ownproof/signers.toml: whose signatures count, and for what.
type Signers struct {
	Header
	People  []Person     `toml:"signer,omitempty" json:"signers"`
	CI      []CIIdentity `toml:"ci,omitempty" json:"ci,omitempty"`
	Revoked []Revocation `toml:"revoked,omitempty" json:"revoked,omitempty"`
}

// Person is one enrolled person.
type Person struct {
	Name string `toml:"name" json:"name"`
	// Email is the address in their commits. It tells which changes are their own.
	Email string      `toml:"email,omitempty" json:"email,omitempty"`
	Role  checks.Role `toml:"role" json:"role"`
	// GitHub and GitLab are their logins, by which a forge review is theirs.
	GitHub     string           `toml:"github,omitempty" json:"github,omitempty"`
	GitLab     string           `toml:"gitlab,omitempty" json:"gitlab,omitempty"`
	Keys       []string         `toml:"keys,omitempty,multiline" json:"keys,omitempty"` // SSH public key lines
	Passkeys   []checks.Passkey `toml:"passkeys,omitempty" json:"passkeys,omitempty"`
	Identities []Identity       `toml:"identities,omitempty" json:"identities,omitempty"`
}

// Identity is a person's Sigstore identity.
type Identity struct {
	Issuer  string `toml:"issuer" json:"issuer"`
	Subject string `toml:"subject" json:"subject"`
}

// CIIdentity is a trusted CI job. All four fields must match its certificate exactly.
type CIIdentity struct {
	Issuer     string `toml:"issuer" json:"issuer"`
	Repository string `toml:"repository" json:"repository"` // a URL
	Workflow   string `toml:"workflow" json:"workflow"`     // its path in the repository, or a URL with "@ref" for a reusable one
	Ref        string `toml:"ref" json:"ref"`               // a protected ref, such as refs/heads/main
}

// Revocation is a key or identity that no longer counts.
type Revocation struct {
	Name string `toml:"name" json:"name"`
	Key  string `toml:"key" json:"key"` // a key's fingerprint, or a Sigstore subject
	// Compromised also puts in doubt what it signed before.
	Compromised bool `toml:"compromised,omitempty" json:"compromised,omitempty"`
}

// ParseSigners reads a signers file. Errors call it name.
func ParseSigners(name string, data []byte) (*Signers, error) {
	signers := &Signers{Header: Header{Version: Format}}
	if err := decode(name, data, signers, &signers.Header); err != nil {
		return nil, err
	}
	if err := invalid(name, signers.problems()); err != nil {
		return nil, err
	}
	return signers, nil
}

func (s *Signers) problems() []error {
	var problems []error
	complain := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	holder := map[string]string{}
	claim := func(what, name string) {
		if other, taken := holder[what]; taken {
			complain("%s is listed twice, for %q and for %q", what, other, name)
		}
		holder[what] = name
	}
	for _, person := range s.People {
		if strings.TrimSpace(person.Name) == "" {
			complain("a signer has no name")
		}
		claim("the name "+person.Name, person.Name)
		if person.Role != checks.Maintainer && person.Role != checks.Contributor {
			complain("the role of %q is contributor or maintainer, not %q", person.Name, person.Role)
		}
		for _, line := range person.Keys {
			if key, err := bundle.ParseKey(line); err != nil {
				complain("a key of %q: %w", person.Name, err)
			} else {
				claim("the key "+key.Fingerprint, person.Name)
			}
		}
		for _, key := range person.Passkeys {
			if err := passkey.Validate(key); err != nil {
				complain("a passkey of %q: %w", person.Name, err)
			}
		}
		for _, identity := range person.Identities {
			if identity.Issuer == "" || identity.Subject == "" {
				complain("an identity of %q needs both issuer and subject", person.Name)
			}
			claim("the identity "+identity.Subject+" at "+identity.Issuer, person.Name)
		}
	}
	for _, ci := range s.CI {
		if ci.Issuer == "" || ci.Repository == "" || ci.Workflow == "" || !strings.HasPrefix(ci.Ref, "refs/") {
			complain("a CI identity needs issuer, repository, workflow and a full ref such as refs/heads/main")
		}
	}
	if s.Maintainers() == 0 {
		problems = append(problems, errors.New("no signer is a maintainer, so nobody could approve an edit of this file"))
	}
	return problems
}

// Marshal gives the file's text.
func (s *Signers) Marshal() ([]byte, error) {
	data, err := toml.Marshal(s)
	const heading = "# Whose signatures count. Read from the default branch; edit with `ownproof signer`.\n"
	return append([]byte(heading), data...), err
}

// Maintainers counts the people who may approve.
func (s *Signers) Maintainers() int {
	count := 0
	for _, person := range s.People {
		if person.Role == checks.Maintainer {
			count++
		}
	}
	return count
}

// Holder returns the person who is enrolled with this key or identity, or nil.
func (s *Signers) Holder(by bundle.Identity) *Person {
	for i, person := range s.People {
		if by.Subject != "" && slices.Contains(person.Identities, Identity{by.Issuer, by.Subject}) {
			return &s.People[i]
		}
		if by.Fingerprint != "" && slices.Contains(person.Fingerprints(), by.Fingerprint) {
			return &s.People[i]
		}
	}
	return nil
}

// Named returns the person with this name, or nil.
func (s *Signers) Named(name string) *Person {
	if i := slices.IndexFunc(s.People, func(p Person) bool { return p.Name == name }); i >= 0 {
		return &s.People[i]
	}
	return nil
}

// Fingerprints names the person's keys.
func (p Person) Fingerprints() []string {
	var fingerprints []string
	for _, line := range p.Keys {
		if key, err := bundle.ParseKey(line); err == nil {
			fingerprints = append(fingerprints, key.Fingerprint)
		}
	}
	return fingerprints
}

// Revocation returns the entry that revokes this key or identity, or nil.
func (s *Signers) Revocation(by bundle.Identity) *Revocation {
	if i := slices.IndexFunc(s.Revoked, func(r Revocation) bool { return r.Key == by.String() }); i >= 0 {
		return &s.Revoked[i]
	}
	return nil
}

// TrustsCI reports whether by is one of the trusted CI jobs.
func (s *Signers) TrustsCI(by bundle.Identity) bool {
	return slices.ContainsFunc(s.CI, func(ci CIIdentity) bool {
		// GitLab puts two slashes before the file's path.
		subjects := []string{ci.Workflow, ci.Repository + "/" + ci.Workflow + "@" + ci.Ref, ci.Repository + "//" + ci.Workflow + "@" + ci.Ref}
		return by.Issuer == ci.Issuer && by.Repository == ci.Repository && by.Ref == ci.Ref && slices.Contains(subjects, by.Subject)
	})
}

// Revoke removes a person by name, or one key or identity, and records what no
// longer counts. For what is already revoked it can only add that it was compromised.
func (s *Signers) Revoke(who string, compromised bool) (revoked []Revocation, found bool) {
	for i := range s.Revoked {
		if r := &s.Revoked[i]; r.Name == who || r.Key == who {
			r.Compromised, found = r.Compromised || compromised, true
		}
	}
	for i := range s.People {
		person := &s.People[i]
		drop := func(key string) bool {
			if person.Name == who || key == who {
				revoked = append(revoked, Revocation{Name: person.Name, Key: key, Compromised: compromised})
			}
			return person.Name == who || key == who
		}
		person.Keys = slices.DeleteFunc(person.Keys, func(line string) bool {
			key, _ := bundle.ParseKey(line)
			return drop(key.Fingerprint)
		})
		person.Identities = slices.DeleteFunc(person.Identities, func(identity Identity) bool { return drop(identity.Subject) })
	}
	found = found || len(revoked) > 0 || s.Named(who) != nil
	s.People = slices.DeleteFunc(s.People, func(p Person) bool { return p.Name == who })
	s.Revoked = append(s.Revoked, revoked...)
	return revoked, found
}
