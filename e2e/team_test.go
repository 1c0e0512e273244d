package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

// adopted returns alice's clone after she has run init and pushed its files.
// Its one suite passes, and a run is needed from medium risk.
func adopted(t *testing.T) *repo {
	t.Helper()
	r := newRepo(t)
	r.write(ownershiptest.Path, ownershiptest.Before).write(secondRiskyPath, ownershiptest.Before)
	r.write("util.go", "package shop\n").write("run-tests.sh", "#!/bin/sh\n"+passingTAP+"\n").commit("Add the shop")
	r.git("push", "-q")
	r.ownproof("init").exits(0)
	r.append(".ownproof/config.toml", "[tests]\nrequired_from = \"medium\"\n"+suiteTable("unit", "sh run-tests.sh", `reports = ["-"]`))
	r.commit("Adopt Ownproof")
	r.git("push", "-q")
	return r
}

const secondRiskyPath = "admin/auth/session.go"

func (r *repo) append(path, text string) *repo {
	r.t.Helper()
	return r.write(path, r.read(path)+text)
}

// risky starts the branch "expiry" with a change that needs a test run and an owner.
func (r *repo) risky() *repo {
	r.t.Helper()
	r.git("switch", "-qc", "expiry")
	r.write(ownershiptest.Path, ownershiptest.After).commit("Expire sessions")
	return r
}

// vouch runs the tests and passes the quiz.
func (r *repo) vouch() *repo {
	r.t.Helper()
	r.ownproof("test").exits(0)
	url, _, wait := r.openPage("own", "--no-browser", "--llm-response", r.writeQuestions(ownershiptest.Questions()))
	answerOverHTTP(r.t, url)
	wait().exits(0)
	return r
}

func (r *repo) push(args ...string) result {
	r.t.Helper()
	return r.run("git", append([]string{"push"}, args...)...)
}

// join has another person clone r's remote and run init. With a role, alice enrols them on main.
func (r *repo) join(name string, role checks.Role) *repo {
	r.t.Helper()
	other := newPerson(r.t, name).clone(r.origin())
	other.ownproof("init").exits(0)
	if role != "" {
		other.ownproof("signer", "add", "--role", string(role)).exits(0)
		other.commit("Enrol " + name)
		other.push("--no-verify").exits(0)
		r.git("pull", "-q")
	}
	return other
}

// server runs ownproof-check on a branch, in a fresh clone that belongs to nobody.
func (r *repo) server(branch string, args ...string) result {
	r.t.Helper()
	clone := newPerson(r.t, "runner").clone(r.origin())
	return serverCheck(clone, append([]string{"--base", "origin/main", "--head", "origin/" + branch, "--remote", r.origin()}, args...)...)
}

// evidenceRefs lists the remote's evidence refs.
func (r *repo) evidenceRefs() []string {
	r.t.Helper()
	return strings.Fields(r.git("--git-dir", r.origin(), "for-each-ref", "--format=%(refname)", "refs/ownproof/"))
}

// finding returns the report's first finding of a rule.
func finding(t *testing.T, findings []checks.Finding, rule checks.RuleID) checks.Finding {
	t.Helper()
	i := slices.IndexFunc(findings, func(f checks.Finding) bool { return f.Rule == rule })
	if i < 0 {
		t.Fatalf("no %s among %+v", rule, findings)
	}
	return findings[i]
}

const tokenRule = "OWNPROOF-SECRET-gitlab-pat"

// in returns r for use in a subtest.
func (r *repo) in(t *testing.T) *repo {
	inner := r.with()
	inner.t = t
	return inner
}
