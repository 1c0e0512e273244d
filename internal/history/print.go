package history

import (
	"fmt"

	"github.com/ownproof/ownproof/internal/render"
)

// Print writes who signed what.
func (s Signature) Print(p *render.Printer) {
	who := s.Signer.Name
	if s.Signer.Key != who {
		who += " (" + s.Signer.Key + ")"
	}
	p.Linef("signed by %s, %s", render.Bold(who), s.Signer.Standing)
	p.Row("vouches for", fmt.Sprintf("%s; %s", render.Claims(s.Claims), s.Strength))
	if s.Result != nil {
		p.Row("countersigns", fmt.Sprintf("the verdict %s (evaluation %s)", s.Result.Verdict, s.Result.EvaluationDigest.Short()))
	}
	p.Row("change", fmt.Sprintf("commit %s, patch %s", s.Commit.Short(), s.PatchDigest.Short()))
	p.Row("policy", fmt.Sprintf("%s, with Ownproof %s", s.PolicyDigest.Short(), s.ToolVersion))
	if warning := s.Revocation(); warning != "" {
		p.Row("revoked", warning)
	}
}

// Revocation says in a line that the key has been revoked since, or returns "".
func (s Signature) Revocation() string {
	switch {
	case s.Revoked == nil:
		return ""
	case s.Revoked.Compromised:
		return "the key of " + s.Revoked.Name + " has since been revoked as compromised"
	}
	return "the key of " + s.Revoked.Name + " has since been revoked"
}
