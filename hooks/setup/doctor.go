package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/agentsetup"
	"github.com/ownproof/ownproof/hooks/githook"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// Diagnosis is one thing that `doctor` looked at.
type Diagnosis struct {
	Name    string         `json:"name"`
	Verdict checks.Verdict `json:"verdict"`
	Message string         `json:"message"`
	Fix     string         `json:"fix,omitempty"`
}

type doctor struct {
	*local.Machine
	found []Diagnosis
}

func (d *doctor) ok(name, format string, args ...any) {
	d.found = append(d.found, Diagnosis{Name: name, Verdict: checks.Pass, Message: fmt.Sprintf(format, args...)})
}

func (d *doctor) warn(name, message, fix string) {
	d.found = append(d.found, Diagnosis{Name: name, Verdict: checks.Warn, Message: message, Fix: fix})
}

// failed records err, if there is one.
func (d *doctor) failed(name string, err error) bool {
	if err != nil {
		verdict, hint := checks.Classify(err)
		d.found = append(d.found, Diagnosis{Name: name, Verdict: verdict, Message: err.Error(), Fix: hint})
	}
	return err != nil
}

// oldestGit has the options that the git doorway and the evidence transport use.
const oldestGit = 231

// Diagnose looks at everything that the gate depends on, and changes nothing.
func Diagnose(_ context.Context, m *local.Machine) []Diagnosis {
	d := &doctor{Machine: m}
	if version, err := m.Repo.Version(); err == nil && version < oldestGit {
		d.failed("git", checks.Failf(checks.Error, "install git 2.31 or later", "git %d.%d is too old", version/100, version%100))
	} else if !d.failed("git", err) {
		d.ok("git", "%d.%d", version/100, version%100)
	}
	d.hooks()
	d.agents()
	if target, err := m.NamedTarget(gate.Request{}, git.Commit{}); !d.failed("target", err) {
		d.ok("target", "%s", target.Name)
		d.rules(target)
		d.signer(target)
		d.ci(target)
	}
	if chain, err := m.Ledger.Verify(nil, nil); !d.failed("ledger", err) {
		d.ok("ledger", "%s, and the chain is whole", text.Count(chain.Events, "event"))
	}
	return d.found
}

func (d *doctor) hooks() {
	inactive, err := githook.Inactive(d.Repo)
	if d.failed("hooks", err) {
		return
	}
	var names []string
	for _, name := range inactive {
		names = append(names, string(name))
	}
	if len(names) > 0 {
		d.warn("hooks", "Ownproof is not run by "+strings.Join(names, ", "), "ownproof init")
	} else {
		d.ok("hooks", "pre-commit, pre-merge-commit and pre-push run Ownproof")
	}
	if _, err := exec.LookPath("ownproof"); err != nil {
		d.warn("program", "ownproof is not on PATH, so hooks and agents may not find it", "add its folder to PATH")
	}
}

func (d *doctor) agents() {
	root, err := d.Repo.Root()
	if err != nil {
		return // a bare repository has no instructions
	}
	if stale, err := agentsetup.Stale(root); err != nil {
		_, hint := checks.Classify(err)
		d.warn("agents", err.Error(), hint)
	} else if stale {
		d.warn("agents", "Ownproof's part of AGENTS.md is out of date", "ownproof agents install --agents codex")
	}
}

func (d *doctor) rules(target gate.Target) {
	rules, err := d.Rules()
	switch {
	case d.failed("rules", err):
		return
	case !rules.Adopted:
		fix := "commit and merge .ownproof"
		root, _ := d.Repo.Root()
		if written, _ := config.ReadFile(root, config.Path); written == nil {
			fix = "run `ownproof init`, then " + fix
		}
		d.warn("rules", target.Name+" has no .ownproof folder, so the defaults apply", fix)
		return
	}
	d.ok("rules", "read from %s (policy digest %s)", target.Name, rules.Digest().Short())
	if n := len(rules.Tests.Suites); n == 0 {
		d.warn("tests", "no suite is configured, so no run is asked for", "add a [[tests.suites]] table to "+config.Path)
	} else {
		d.ok("tests", "%s", text.Count(n, "suite"))
	}
}

func (d *doctor) signer(target gate.Target) {
	signers, err := gate.SignersIn(d.Repo.Tree(target.Default.Tree))
	if d.failed("signers", err) {
		return
	}
	if d.User.Signing == bundle.DefaultSigningSettings() {
		if _, err := os.Stat(filepath.Join(d.User.Dir, bundle.DefaultKeyName)); err != nil {
			d.warn("key", "you have no signing key yet", "ownproof init")
			return
		}
	}
	signer, err := d.Signer()
	if d.failed("key", err) {
		return
	}
	switch identity := signer.Identity(); {
	case identity == bundle.Identity{}:
		d.ok("key", "keyless: you log in when there is evidence to sign")
	case signers == nil:
		d.warn("key", "the default branch enrols nobody, so evidence is unauthenticated", "commit and merge "+config.SignersPath)
	case signers.Revocation(identity) != nil:
		d.warn("key", identity.String()+" is revoked", "move it out of "+d.User.Dir+", then run `ownproof signer add`")
	case signers.Holder(identity) == nil:
		d.warn("key", identity.String()+" is not enrolled on the default branch", "run `ownproof signer add`, and have that merged")
	default:
		person := signers.Holder(identity)
		d.ok("key", "%s, enrolled as %s (%s, %s)", identity, person.Name, person.Role, text.Count(len(person.Passkeys), "passkey"))
	}
}
