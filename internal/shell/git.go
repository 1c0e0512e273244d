package shell

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

const gitGlobalOptions = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"

// gitVerbs says what each built-in subcommand does. Push is read by [Command.Push].
var gitVerbs = []struct {
	names string
	kind  checks.CapabilityKind
}{
	{"status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file reflog merge-base " +
		"branch tag remote config show-ref for-each-ref name-rev check-ignore diff-tree symbolic-ref archive format-patch", checks.GitRead},
	{"commit merge rebase cherry-pick revert am commit-tree pull", checks.GitCommit},
	{"reset clean update-ref filter-branch filter-repo", checks.GitReset},
	{"checkout switch restore stash worktree bisect", checks.GitCheckout},
	{"clone fetch pull ls-remote submodule", checks.NetworkConnect},
	{"credential", checks.SecretRead},
	{"push send-pack add rm mv apply init gc lfs notes help version", ""},
}

// git moves the global options out of c's arguments, expands an alias, and reads the commands that git would run.
func (r *reader) git(c *Command, s scope) []*Command {
	for range 8 { // an alias may name another
		a := split(c.Args, gitGlobalOptions, true)
		for _, dir := range a.Values("-C") {
			c.Dir = c.Path(dir.Text)
		}
		c.GitConfig = append(c.GitConfig, texts(a.Values("-c --config-env"))...)
		c.Args = a.Operands
		alias := r.gitAlias(c)
		if script, isScript := strings.CutPrefix(alias, "!"); isScript {
			return r.nested(r.join(append([]Word{literal(script)}, c.Args[1:]...), " "), s)
		}
		if alias == "" {
			break
		}
		c.Args = append(literals(strings.Fields(alias)), c.Args[1:]...)
	}
	switch {
	case len(c.Args) > 0 && c.Args[0].Dynamic:
		c.Opaque = ComputedProgram
	case c.Arg(0) == "rebase":
		for _, script := range Split(c.Args, "-x --exec").Values("-x --exec") {
			r.nested(script, s)
		}
	case c.Arg(0) == "bisect" && c.Arg(1) == "run" && len(c.Args) > 2:
		return r.call(c.Args[2:], s)
	case c.Arg(0) == "submodule" && c.Arg(1) == "foreach":
		return r.nested(r.join(split(c.Args[2:], "", true).Operands, " "), s)
	}
	return nil
}

func (r *reader) gitAlias(c *Command) string {
	name := c.Arg(0)
	for _, verb := range gitVerbs {
		if name == "" || wordlist.Has(verb.names, name) {
			return ""
		}
	}
	for _, setting := range slices.Backward(c.GitConfig) {
		if key, value, _ := strings.Cut(setting, "="); strings.EqualFold(key, "alias."+name) {
			return value
		}
	}
	if r.GitAlias == nil || c.Args[0].Dynamic {
		return ""
	}
	return r.GitAlias(name)
}

// The branches of a [PushTarget] that the command's text does not name.
const (
	CurrentBranch = "HEAD"
	AnyBranch     = "*"
)

// PushTarget is one branch that a push updates.
type PushTarget struct {
	Remote string // empty for the default
	Branch string // without "refs/heads/"; other refs keep their full name
	Force  bool   // it may discard commits: a forced update or a deletion
}

// Push lists what a git push would update. It is empty for a dry run and for any other command.
func (c *Command) Push() []PushTarget {
	if c.Name != "git" || !wordlist.Has("push send-pack", c.Arg(0)) {
		return nil
	}
	a := Split(c.Args[1:], "-o --push-option --repo --receive-pack --exec")
	if a.Has("-n --dry-run -h --help") && !a.Has("--no-dry-run") {
		return nil
	}
	mirror := a.abbreviates("--m", "--mirror")
	all := PushTarget{Remote: a.Operand(0), Branch: CurrentBranch, Force: mirror || a.Has("-f --force -d") ||
		a.abbreviates("--force-w", "--force-with-lease") || a.abbreviates("--de", "--delete")}
	if len(a.Operands) < 2 {
		if mirror || a.Has("--all --branches") {
			all.Branch = AnyBranch
		} else if a.Has("--tags") {
			all.Branch = "refs/tags/*"
		}
		return []PushTarget{all}
	}
	var targets []PushTarget
	for _, refspec := range a.Operands[1:] {
		target := all
		spec, forced := strings.CutPrefix(refspec.Text, "+")
		source, destination, named := strings.Cut(spec, ":")
		if !named {
			destination = source
		}
		target.Force = all.Force || forced || source == "" && destination != ""
		target.Branch = strings.TrimPrefix(strings.TrimPrefix(destination, "refs/heads/"), "heads/")
		switch {
		case target.Branch == "@" || len(refspec.From) == 1 && namesCurrentBranch(refspec.From[0]):
			target.Branch = CurrentBranch
		case target.Branch == "" || strings.ContainsAny(target.Branch[:1], "$`*{"):
			target.Branch = AnyBranch
		}
		targets = append(targets, target)
	}
	return targets
}

func namesCurrentBranch(c *Command) bool {
	return slices.Contains([]string{
		"git branch --show-current", "git rev-parse --abbrev-ref HEAD", "git symbolic-ref --short HEAD",
	}, c.String())
}

// SkipsHooks reports whether c is a git command that would not run the repository's hooks,
// or that turns them off for later commands.
func (c *Command) SkipsHooks() bool {
	if c.Name != "git" {
		a := Split(c.Args, "-C")
		commits := wordlist.Has("git-cz cz gt lerna standard-version commit-and-tag-version npm pnpm yarn bun", c.Name)
		return !a.Has("-h --help") && (commits && a.Has("--no-verify --no-commit-hooks") ||
			wordlist.Has("ownproof lefthook pre-commit prek husky", c.Name) && a.Operand(0) == "uninstall")
	}
	const hooksPath = "core.hookspath"
	args := slices.Clone(c.Args)
	for i, arg := range args {
		if strings.HasPrefix(arg.Text, "-u") || strings.HasPrefix(arg.Text, "-S") { // the rest is a value, as in -uno
			args[i].Text = arg.Text[:2]
		}
	}
	a := Split(args, "-m --message -F --file -C -c -t --author --date")
	verb := a.Operand(0)
	switch {
	case verb == "config":
		at := slices.IndexFunc(a.Operands, func(w Word) bool { return strings.EqualFold(w.Text, hooksPath) })
		return at > 0 && !a.Has("--get --get-all") && (at+1 < len(a.Operands) || a.Has("--unset --unset-all") || a.Operand(1) == "unset")
	case verb == "send-pack":
		return true
	case !wordlist.Has("commit push merge pull am", verb):
		return false
	}
	return a.abbreviates("--no-veri", "--no-verify") || verb == "commit" && a.Has("-n") ||
		slices.ContainsFunc(c.GitConfig, func(s string) bool { return strings.HasPrefix(strings.ToLower(s), hooksPath) }) ||
		slices.ContainsFunc(c.Env, func(e Assignment) bool {
			value := strings.ToLower(e.Value.Text)
			return wordlist.Has("HUSKY LEFTHOOK", e.Name) && wordlist.Has("0 false", value) || e.Name == "HUSKY_SKIP_HOOKS" ||
				wordlist.Has("SKIP LEFTHOOK_EXCLUDE", e.Name) && strings.Contains(value, "ownproof") ||
				strings.HasPrefix(e.Name, "GIT_CONFIG_") && strings.Contains(value, hooksPath)
		})
}

// forgePush lists the branch that gh would move or delete on the forge, without git.
func (c *Command) forgePush() []PushTarget {
	a := Split(c.Args, "-X --method -f -F --field --raw-field -H --header -b --branch -s --source")
	if a.Operand(0) == "repo" && a.Operand(1) == "sync" && a.Operand(2) != "" && a.Has("--force") {
		return []PushTarget{{Branch: append(texts(a.Values("-b --branch")), AnyBranch)[0], Force: true}}
	}
	_, branch, isRef := strings.Cut(a.Operand(1), "/git/refs/heads/")
	method := strings.ToUpper(strings.Join(texts(a.Values("-X --method")), ""))
	if a.Operand(0) != "api" || !isRef || !wordlist.Has("PATCH DELETE", method) {
		return nil
	}
	return []PushTarget{{Branch: branch, Force: method == "DELETE" || slices.Contains(texts(a.Values("-f -F --field --raw-field")), "force=true")}}
}

func (k *classifier) pushes(targets []PushTarget) {
	for _, target := range targets {
		resource := target.Branch
		if target.Remote != "" {
			resource = target.Remote + "/" + resource
		}
		k.addPush(checks.GitPush, resource, target)
		if target.Force {
			k.addPush(checks.GitForcePush, resource, target)
		}
	}
}

func (k *classifier) git(c *Command) {
	k.pushes(c.Push())
	for _, arg := range c.Args {
		if wordlist.Has("push clone fetch pull ls-remote", c.Arg(0)) && strings.HasPrefix(arg.Text, "http") && belongsElsewhere(arg.Vars, Host(arg.Text)) {
			k.egress(Host(arg.Text))
		}
	}
	if a := Split(c.Args, ""); wordlist.Has("rm mv", c.Arg(0)) && !a.Has("--cached -n --dry-run") {
		kind, files := checks.FSDelete, a.Operands[1:]
		if c.Arg(0) == "mv" {
			kind, files = checks.FSRename, files[:max(len(files)-1, 0)]
		}
		for _, file := range files {
			if name := c.Path(file.Text); name != "." { // that leaves .git, and so can be undone
				k.add(kind, name)
			}
		}
	}
	for _, verb := range gitVerbs {
		if verb.kind == "" || !wordlist.Has(verb.names, c.Arg(0)) {
			continue
		}
		resource := Any
		for _, arg := range c.Args[1:] {
			if host := remoteHost(arg.Text); host != "" && verb.kind == checks.NetworkConnect {
				resource = host
			}
		}
		k.add(verb.kind, resource)
	}
}
