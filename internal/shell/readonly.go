package shell

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// lookers are programs that change nothing, unless given one of the options.
var lookers = []struct{ names, unless string }{
	{names: "ls cat head tail wc grep egrep fgrep stat du df pwd cd pushd popd echo printf true false : test [ which type whoami id uname " +
		"basename dirname realpath readlink diff cmp comm cut tr nl tac rev column jq od hexdump strings sha256sum sha1sum shasum md5sum " +
		"ps sleep seq set export exit read command env printenv file"},
	{names: "sort tree base64", unless: "-o --output --compress-program"},
	{names: "rg", unless: "--pre --hostname-bin"},
	{names: "date", unless: "-s --set"},
}

const gitLookers = "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base " +
	"show-ref for-each-ref name-rev check-ignore diff-tree version"

// ReadOnly reports whether c is known to change nothing and run nothing else, its redirections aside.
func (c *Command) ReadOnly() bool {
	if c.Opaque != "" || len(c.GitConfig) > 0 || strings.Contains(c.Program.Text, "/") && !strings.HasPrefix(c.Program.Text, "/usr/bin/") && !strings.HasPrefix(c.Program.Text, "/bin/") {
		return false
	}
	for _, e := range c.Env {
		if e.Name != "LANG" && e.Name != "NO_COLOR" && !strings.HasPrefix(e.Name, "LC_") { // others can name a program to run
			return false
		}
	}
	a := Split(c.Args, "")
	switch c.Name {
	case "git":
		lists := wordlist.Has("branch tag remote", c.Arg(0)) && len(a.Operands) == 1 && !a.Has("-u --set-upstream-to --unset-upstream --edit-description") ||
			wordlist.Has("stash worktree", c.Arg(0)) && c.Arg(1) == "list" || c.Arg(0) == "config" && a.Has("--get --get-all --list -l")
		lists = lists || wordlist.Has("branch tag", c.Arg(0)) && a.Has("-l --list --contains --merged --no-merged --points-at") && !a.Has("-d -D --delete") ||
			c.Arg(0) == "remote" && c.Arg(1) == "get-url" || c.Arg(0) == "reflog" && wordlist.Has("show HEAD", cmp.Or(a.Operand(1), "show")) && !a.Has("--output") ||
			c.Arg(0) == "config" && (wordlist.Has("get list", c.Arg(1)) || len(c.Args) == 2 && strings.Contains(c.Arg(1), ".") && len(a.Options) == 0)
		return lists || wordlist.Has(gitLookers, c.Arg(0)) && !a.Has("--output -O --open-files-in-pager")
	case "find":
		for _, arg := range c.Args {
			if wordlist.Has("-delete -fprint -fprint0 -fprintf -fls", arg.Text) {
				return false
			}
		}
		return true // what -exec runs is a command of its own
	case "sed":
		return len(a.Options) == 1 && a.Has("-n") && strings.Trim(a.Operand(0), "0123456789,$;p") == ""
	case "awk":
		a = Split(c.Args, "-F")
		return len(a.Options) == len(a.Values("-F")) && len(a.Operands) > 0 && !a.Operands[0].Dynamic &&
			!strings.ContainsAny(a.Operand(0), ">|@") && !strings.Contains(a.Operand(0), "system")
	case "uniq":
		return len(a.Operands) < 2
	case "ownproof":
		return wordlist.Has("check scan discover diff patch explain version", c.Arg(0))
	}
	for _, looker := range lookers {
		if wordlist.Has(looker.names, c.Name) {
			return !a.Has(looker.unless)
		}
	}
	return false
}
