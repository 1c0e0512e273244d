package ownership

import "github.com/ownproof/ownproof/checks"

// The ids of the ownership rules.
const (
	RuleUnowned    checks.RuleID = "OWNPROOF-OWN-001"
	RuleStatement  checks.RuleID = "OWNPROOF-OWN-002"
	RuleUnattested checks.RuleID = "OWNPROOF-OWN-003"
)

var (
	unowned = checks.Rule{
		ID: RuleUnowned, Name: "unowned-change", Severity: checks.High,
		Summary: "Nobody has shown that they understand a risky source change.",
		Why:     "Code that no person understands cannot be reviewed, debugged or rolled back with confidence.",
		Fix:     "Run `ownproof own` and pass the quiz. With no LLM at hand, run `ownproof own --statement`.",
		Before:  "git commit auth/session.go && git push",
		After:   "git commit auth/session.go && ownproof own && git push",
	}
	stated = checks.Rule{
		ID: RuleStatement, Name: "owned-by-statement", Severity: checks.Medium,
		Summary: "Ownership rests on a written statement instead of a quiz.",
		Why:     "Nothing has checked the statement, so a maintainer has to read it.",
		Fix:     "Ask a maintainer to read it and run `ownproof approve`, or pass the quiz with `ownproof own`.",
		Before:  "ownproof own --statement",
		After:   "ownproof own",
	}
	unattested = checks.Rule{
		ID: RuleUnattested, Name: "ownership-not-attested", Severity: checks.High,
		Summary: "Ownership lacks the passkey that the repository demands.",
		Why:     "An agent knows the quiz's answers and can use a laptop's key. Only a passkey shows that a person was there.",
		Fix:     "Enrol one with `ownproof signer passkey`, have that change merged, then run `ownproof own` again.",
		Before:  "ownproof own",
		After:   "ownproof signer passkey # and have that merged first\nownproof own",
	}
)

// Rules lists the ownership rules.
func Rules() []checks.Rule { return []checks.Rule{unowned, stated, unattested} }
