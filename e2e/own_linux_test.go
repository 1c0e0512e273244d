package e2e

import (
	"path/filepath"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

func TestPushHoldsTheQuizForAPerson(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, func(r *repo) { r.ownproof("init").exits(0) }).with("NO_COLOR=1")
	push := func(typed string) result { return programAtTerminal(r, typed, "git", "push", "origin", "expiry") }
	push("").exits(1).says("ownproof own")

	response := filepath.Join(r.home, "response.json")
	writeFile(t, response, ownershiptest.Response(r.ownStatus(checks.OwnershipNeedsQuestions, 3).Quiz, ownershiptest.Questions()))
	writeFile(t, filepath.Join(r.home, ".config/ownproof/config.toml"), "[questions]\ncommand = ['cat', '"+response+"']\n")
	r.run("git", "push", "origin", "expiry").exits(1).omits("Do you own") // nobody is there
	right, _ := keystrokes(push("1\n1\n1\n1\nq\n").exits(1).says("Do you own this change?").stdout)
	push(right).exits(0)
	r.ownStatus(checks.OwnershipPassed, 0)
}

func TestARepositoryCannotSetTheQuestionWriter(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, func(r *repo) { r.write(".ownproof/config.toml", "version = 1\n[questions]\ncommand = ['true']\n") })
	atTerminal(r, "", "own").exits(64).says("questions")
}
