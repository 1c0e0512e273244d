package passkey_test

import (
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/passkey"
	"github.com/ownproof/ownproof/ledger/passkey/passkeytest"
)

func TestVerify(t *testing.T) {
	record := checks.Sum("record")
	type authenticator = *passkeytest.Authenticator
	for name, c := range map[string]struct {
		assert func(authenticator) *checks.Assertion
		want   string
	}{
		"valid":        {func(a authenticator) *checks.Assertion { return a.Assert(record) }, ""},
		"missing":      {func(authenticator) *checks.Assertion { return nil }, "missing"},
		"replayed":     {func(a authenticator) *checks.Assertion { return a.Assert(checks.Sum("other")) }, "another record"},
		"not enrolled": {func(authenticator) *checks.Assertion { return passkeytest.New().Assert(record) }, "not enrolled"},
		"touch alone":  {func(a authenticator) *checks.Assertion { a.Flags = 0x01; return a.Assert(record) }, "did not verify"},
		"another site": {func(a authenticator) *checks.Assertion {
			a.Origin = "http://localhost.example.com"
			return a.Assert(record)
		}, "not on Ownproof's own page"},
		"another party": {func(a authenticator) *checks.Assertion { a.RelyingParty = "example.com"; return a.Assert(record) }, "relying party"},
		"another key under the same id": {func(a authenticator) *checks.Assertion {
			forged := passkeytest.New().Assert(record)
			forged.CredentialID = a.Passkey().ID
			return forged
		}, "signature"},
		"challenge swapped after signing": {func(a authenticator) *checks.Assertion {
			edited := a.Assert(checks.Sum("other"))
			edited.ClientDataJSON = a.Assert(record).ClientDataJSON
			return edited
		}, "signature"},
		"a registration": {func(a authenticator) *checks.Assertion {
			edited := a.Assert(record)
			edited.ClientDataJSON = a.Register(record).ClientDataJSON
			return edited
		}, "ceremony"},
	} {
		t.Run(name, func(t *testing.T) {
			a := passkeytest.New()
			err := passkey.Verify([]checks.Passkey{passkeytest.New().Passkey(), a.Passkey()}, c.assert(a), record)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestRegister(t *testing.T) {
	a, challenge := passkeytest.New(), checks.Sum("enrol")
	if key, err := passkey.Register(a.Register(challenge), challenge); err != nil || key != a.Passkey() {
		t.Errorf("got %v, %v", key, err)
	}
	if _, err := passkey.Register(a.Register(checks.Sum("stale")), challenge); err == nil {
		t.Error("an answer to another challenge was accepted")
	}
	a.Flags = 0x01
	if _, err := passkey.Register(a.Register(challenge), challenge); err == nil {
		t.Error("an authenticator that cannot verify its user was accepted")
	}
}

func FuzzRegister(f *testing.F) {
	challenge := checks.Sum("enrol")
	valid := passkeytest.New().Register(challenge)
	f.Add(valid.AttestationObject)
	f.Fuzz(func(t *testing.T, object []byte) {
		key, err := passkey.Register(passkey.Registration{ClientDataJSON: valid.ClientDataJSON, AttestationObject: object}, challenge)
		if err == nil && passkey.Validate(key) != nil {
			t.Errorf("enrolled the unusable key %v", key)
		}
	})
}
