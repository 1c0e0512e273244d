package shell

import (
	"cmp"
	"strings"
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
		lists := among(c.Arg(0), "branch tag remote") && len(a.Operands) == 1 && !a.Has("-u --set-upstream-to --unset-upstream --edit-description") ||
			among(c.Arg(0), "stash worktree") && c.Arg(1) == "list" || c.Arg(0) == "config" && a.Has("--get --get-all --list -l")
		lists = lists || among(c.Arg(0), "branch tag") && a.Has("-l --list --contains --merged --no-merged --points-at") && !a.Has("-d -D --delete") ||
			c.Arg(0) == "remote" && c.Arg(1) == "get-url" || c.Arg(0) == "reflog" && among(cmp.Or(a.Operand(1), "show"), "show HEAD") && !a.Has("--output") ||
			c.Arg(0) == "config" && (among(c.Arg(1), "get list") || len(c.Args) == 2 && strings.Contains(c.Arg(1), ".") && len(a.Options) == 0)
		return lists || among(c.Arg(0), gitLookers) && !a.Has("--output -O --open-files-in-pager")
	case "find":
		for _, arg := range c.Args {
			if among(arg.Text, "-delete -fprint -fprint0 -fprintf -fls") {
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
		return among(c.Arg(0), "check scan discover diff patch explain version")
	}
	for _, looker := range lookers {
		if among(c.Name, looker.names) {
			return !a.Has(looker.unless)
		}
	}
	return false
}
