package main

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/setup"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/text"
)

// advice words a report's next commands so that they act on the change that was judged, and go to someone who may run them.
// It starts no process for a report that has none.
type advice struct {
	*gate.Gate
	request gate.Request
	// pushing says that the change is the user's own, whether or not it is checked out.
	pushing bool
}

func (a advice) fit(report *checks.Report) {
	fitted := map[string]string{"": ""}
	fit := func(command *string) {
		if _, done := fitted[*command]; !done {
			fitted[*command] = a.command(*command, report.Head)
		}
		*command = fitted[*command]
	}
	for i := range report.Findings {
		fit(&report.Findings[i].Next)
	}
	for i := range report.Next {
		fit(&report.Next[i])
	}
}

func (a advice) command(command string, head checks.ObjectID) string {
	words := strings.Fields(command)
	if len(words) < 2 || words[0] != "ownproof" {
		return command
	}
	r, lead := a.request, ""
	switch words[1] {
	case "own", "patch", "check":
		if a.pushing && a.checkedOut(head) {
			r.Head = ""
		}
	case "test": // it runs in the work tree
		if r.Head != "" && !a.checkedOut(head) {
			lead = "with " + r.Head + " checked out: "
		}
		r.Head, r.Source = "", gate.Commits
	case "approve":
		switch {
		case r.Source != gate.Commits:
			lead, r.Source = "once it is committed, a maintainer runs: ", gate.Commits
		case !a.mayApprove():
			lead, r.Head = "a maintainer fetches it and runs: ", head.Short()
			command += a.forkFlag()
		case a.pushing && a.checkedOut(head):
			r.Head = ""
		}
	default:
		return command
	}
	if words[1] == "own" && r.Source == gate.Staged {
		r.Source = gate.Worktree
	}
	return lead + strings.TrimSpace(command+" "+shellLine(requestFlags(r)))
}

func (a advice) checkedOut(id checks.ObjectID) bool {
	head, err := a.Repo.Lookup("HEAD")
	return err == nil && head.ID == id
}

// mayApprove goes by the commit address, since opening the signing key could create one or ask for it.
func (a advice) mayApprove() bool {
	target, err := a.NamedTarget(gate.Request{}, git.Commit{})
	if err != nil {
		return true // `approve` will say what is wrong
	}
	signers, err := gate.SignersIn(a.Repo.Tree(target.Default.Tree))
	if err != nil || signers == nil {
		return true
	}
	self, _ := setup.Self(a.Repo)
	own := a.pushing || a.request.Head == ""
	return (!own || signers.Maintainers() == 1) && slices.ContainsFunc(signers.People, func(p config.Person) bool {
		return p.Role == checks.Maintainer && (p.Name == self.Name || p.Email != "" && strings.EqualFold(p.Email, self.Email))
	})
}

// forkFlag tells a maintainer where the evidence is, if it does not go to the target's remote.
func (a advice) forkFlag() string {
	target, _ := a.NamedTarget(gate.Request{}, git.Commit{})
	remote, _ := a.PushRemote()
	if remote == "" || target.Remote == "" || remote == target.Remote {
		return ""
	}
	urls, err := a.Repo.PushURLs(remote)
	if err != nil {
		return ""
	}
	return " --fork " + text.ShellWord(git.WithoutCredentials(urls[0]))
}

// requestFlags lists the flags with which another command finds the same change.
func requestFlags(r gate.Request) (flags []string) {
	if r.Base != "" {
		flags = append(flags, "--base", r.Base)
	}
	if r.Head != "" {
		flags = append(flags, "--head", r.Head)
	}
	switch r.Source {
	case gate.Staged:
		flags = append(flags, "--staged")
	case gate.Worktree:
		flags = append(flags, "--worktree")
	case gate.Commits:
	}
	return flags
}

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = text.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}
