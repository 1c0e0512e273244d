package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// row is a piece of work that --only can name.
type row struct {
	name    string
	prepare func(*lab) trial
}

const largeRow = "pre-commit-large"

// Ownproof's exit codes for a check that ran and found something.
const (
	warned  = 2
	stopped = 3
)

func rows() []row {
	return []row{
		{"pre-commit", func(l *lab) trial { return l.preCommit(l.staged()) }},
		{largeRow, func(l *lab) trial {
			repo := l.generate(100_000)
			c := l.stage("large", repo, l.pick(repo, "HEAD"))
			t := l.preCommit(change{c.dir, "5 of 100,000 files"})
			t.entrants = append(t.entrants, entrant{label: "start-up (`ownproof version`)", args: []string{l.ownproof, "version"}})
			return t
		}},
		{"history-20", func(l *lab) trial { return l.history(20) }},
		{"history-1000", func(l *lab) trial { return l.history(1000) }},
		{"tree", func(l *lab) trial {
			return trial{title: "`scan`, whole tree", dir: l.tip(), entrants: append(l.ours("scan"), l.peers("dir", ".")...)}
		}},
		{"check", func(l *lab) trial { return l.branch("check") }},
		{"patch", func(l *lab) trial { return l.branch("patch", "--no-blast-radius") }},
		{"pre-push", func(l *lab) trial { return l.prePush(false) }},
		{"pre-push-send", func(l *lab) trial { return l.prePush(true) }},
		{"agent", (*lab).agent},
		{"run", func(l *lab) trial {
			return trial{title: "`run -- git version`", dir: l.staged().dir, entrants: []entrant{l.passing("", "run", "--", "git", "version"), git("version")}}
		}},
	}
}

func rowNames() (names []string) {
	for _, r := range rows() {
		names = append(names, r.name)
	}
	return names
}

// passing is an Ownproof command that has to exit 0.
func (l *lab) passing(stdin string, args ...string) entrant {
	return entrant{label: "ownproof", args: append([]string{l.ownproof}, args...), stdin: stdin}
}

// ours is an Ownproof command that may have findings.
func (l *lab) ours(args ...string) []entrant {
	e := l.passing("", args...)
	e.finds = []int{warned, stopped}
	return []entrant{e}
}

// peers are told to exit 0 on a finding, since their errors exit 1 too.
func (l *lab) peers(args ...string) (entrants []entrant) {
	for _, name := range l.scanners {
		entrants = append(entrants, entrant{label: name, args: slices.Concat([]string{name}, args, []string{"--no-banner", "--exit-code=0"})})
	}
	return entrants
}

func git(args ...string) entrant {
	return entrant{label: "`git " + strings.Join(args, " ") + "`", args: append([]string{"git"}, args...)}
}

func (l *lab) preCommit(c change) trial {
	ours := l.passing("", "hook", "pre-commit")
	ours.finds = []int{stopped}
	entrants := slices.Concat([]entrant{ours}, l.peers("git", "--pre-commit", "--staged"), []entrant{git("diff", "--cached")})
	return trial{title: "`hook pre-commit`, " + c.title, dir: c.dir, entrants: entrants}
}

// history scans back to the nearest first parent that leaves that many commits, or all there are.
func (l *lab) history(commits int) trial {
	dir := l.tip()
	count := func(span string) int {
		n, _ := strconv.Atoi(l.run(dir, "git", "rev-list", "--count", span)) // run keeps the error
		return n
	}
	parents := strings.Fields(l.run(dir, "git", "rev-list", "--first-parent", "--max-count="+strconv.Itoa(commits+1), "HEAD"))
	span := "HEAD"
	if i := sort.Search(len(parents), func(i int) bool { return count(parents[i]+"..HEAD") >= commits }); i < len(parents) {
		span = parents[i] + "..HEAD"
	}
	return trial{
		title: fmt.Sprintf("`scan --history`, %d commits", count(span)), dir: dir,
		entrants: append(l.ours("scan", "--history", span), l.peers("git", "--log-opts="+span)...),
	}
}

func (l *lab) branch(args ...string) trial {
	c := l.owned()
	return trial{title: "`" + strings.Join(args, " ") + "`, " + c.title, dir: c.dir, entrants: append(l.ours(args...), git("diff", "main...HEAD"))}
}

// prePush calls the hook as git does for a branch that gains a commit, and checks after each run whether it sent evidence.
func (l *lab) prePush(send bool) trial {
	dir := l.owned().dir
	remote := dir + ".git"
	head := l.run(dir, "git", "rev-parse", "HEAD")
	update := fmt.Sprintf("refs/heads/change %s refs/heads/change %s\n", head, l.run(dir, "git", "rev-parse", "main"))
	hook := l.passing(update, "hook", "pre-push", "origin", remote)
	l.finish(l.command(dir, update, hook.args...))

	deletions := func() string {
		return l.run(remote, "git", "for-each-ref", "--format=delete %(refname)", "refs/ownproof/")
	}
	t := trial{title: "`hook pre-push`, evidence already sent", dir: dir, entrants: []entrant{hook}}
	if send {
		t.title = "`hook pre-push`, signing and sending to a local remote"
	}
	t.before = func() {
		if lines := deletions(); lines != "" {
			l.finish(l.command(remote, lines+"\n", "git", "update-ref", "--stdin"))
		}
		if send {
			l.fail(os.RemoveAll(filepath.Join(dir, ".git", "ownproof", "sent")))
		}
	}
	t.after = func() {
		if sent := deletions() != ""; sent && !send {
			l.fail(errors.New("the hook sent its evidence again"))
		} else if !sent && send {
			l.fail(errors.New("the hook sent no evidence; choose a change of source files with --commit"))
		}
	}
	return t
}

func (l *lab) agent() trial {
	dir := l.staged().dir
	cwd, _ := json.Marshal(dir) // a string always encodes
	call := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"bench","cwd":%s,"tool_name":"Bash","tool_input":{"command":"git status && npm test"}}`, cwd)
	return trial{title: "`hook agent`, a shell call", dir: dir, entrants: []entrant{l.passing(call, "hook", "agent", "claude")}}
}
