package broker

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
)

// Script is the call of a line of shell.
func (b *Broker) Script(caller Caller, script string) Call {
	return b.commands(b.NewCall(caller, script), b.parser().Parse(script))
}

// Argv is the call of a program with arguments.
func (b *Broker) Argv(caller Caller, argv []string) Call {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.ShellWord(arg)
	}
	return b.commands(b.NewCall(caller, strings.Join(words, " ")), b.parser().ParseArgv(argv))
}

func (b *Broker) parser() shell.Parser {
	return shell.Parser{Unfold: true, Output: b.place.printedBy, GitAlias: func(name string) string {
		config, _ := b.repo.Config() // a git that cannot read its settings runs no alias either
		return config.Value("alias." + strings.ToLower(name))
	}}
}

func (b *Broker) commands(call Call, script shell.Script) Call {
	if c := script.Opaque(); c != nil {
		call.Opaque = c.Opaque
	}
	remote := map[*shell.Command]bool{}
	for _, run := range script.RemoteRuns() {
		remote[run.Runner] = true
	}
	uses := shell.ClassifyWith(script, shell.Knowledge{
		IsSecretPath: func(name string) bool { return b.place.isSecret(b.place.resolve(call.Dir, name)) },
		HasSecret:    secrets.Contains,
	})
	var (
		current  *shell.Command
		base     action.Context
		switched checkouts
		prepared bool // it changes what the gate would see before it publishes
	)
	for _, use := range uses {
		c := use.Command
		if c != current {
			current, base = c, commandContext(c, remote[c])
			switched.follow(c)
			if opensPullRequest(c) && !prepared {
				call.Publishes = PullRequest
			}
			prepared = prepared || c.Name == "ownproof" || c.Name == "git" && !base.ReadOnly && c.Arg(0) != "push"
		}
		context, resource := base, use.Resource
		switch use.Kind {
		case checks.ProcessExec:
			context.BypassesGate, context.ChangesGate = gateUse(c)
			b.addKeyUse(&call, c)
		case checks.FSWrite:
			if makesExecutable(c) && inside(b.place.resolve(call.Dir, resource), b.place.hooks) {
				continue // that can only turn a hook on
			}
		case checks.NetworkConnect:
			context.Loopback = shell.IsLoopback(resource)
		case checks.GitPush, checks.GitForcePush:
			resource = use.Push.Branch
			if resource == shell.CurrentBranch {
				resource = b.branchIn(b.place.resolve(call.Dir, c.Path(".")), switched.now)
			}
			context.ProtectedBranch = b.protects(resource)
			if call.Publishes == "" && !prepared && c.Dir == "" && resource == b.branchIn(call.Dir, "") {
				call.Publishes = Push
			}
		}
		b.addUse(&call, use.Kind, resource, context)
	}
	return call
}

// addKeyUse covers the programs that may be given the user's SSH keys, but not Ownproof's own.
func (b *Broker) addKeyUse(call *Call, c *shell.Command) {
	if c.Name != "ssh-keygen" && c.Name != "ssh-add" && (c.Name != "git" || c.Arg(0) != "diff" && c.Arg(0) != "hash-object") {
		return
	}
	for _, arg := range c.Args {
		if !strings.Contains(arg.Text, "ownproof") || path.Ext(arg.Text) == ".pub" {
			continue
		}
		if name := b.place.resolve(call.Dir, c.Path(arg.Text)); inside(name, b.place.personal) {
			b.AddFile(call, checks.FSRead, name)
		}
	}
}

func commandContext(c *shell.Command, remoteCode bool) action.Context {
	const longestCommand = 4096
	return action.Context{
		Program: c.Name, Command: text.Clip(c.String(), longestCommand), ReadOnly: c.ReadOnly(),
		Opaque: c.Opaque != "", PastLimit: c.Opaque == shell.PastLimit, RemoteCode: remoteCode,
	}
}

// branchIn is the branch that a push from dir would send; any branch, if that cannot be told.
func (b *Broker) branchIn(dir, switched string) string {
	if switched != "" {
		return switched
	}
	branch := b.branch()
	if dir != b.dir {
		var err error
		if branch, err = git.OpenOther(b.ctx, dir).Branch(); err != nil {
			return shell.Any
		}
	}
	return cmp.Or(branch, shell.CurrentBranch)
}

// checkouts is where a script has moved to. An empty branch is the one that it started on.
type checkouts struct {
	now, before string
	moved       bool
}

func (s *checkouts) follow(c *shell.Command) {
	switch branch := checkedOut(c); {
	case branch == "-" && s.moved:
		s.now, s.before = s.before, s.now
	case branch == "-":
		*s = checkouts{now: shell.Any, moved: true}
	case branch != "":
		*s = checkouts{now: branch, before: s.now, moved: true}
	}
}

// checkedOut is the branch that c moves to, if any.
func checkedOut(c *shell.Command) string {
	if c.Name != "git" || c.Arg(0) != "checkout" && c.Arg(0) != "switch" || slices.Contains(c.Argv(), "--") {
		return ""
	}
	const create = "-b -B -c -C --create --orphan"
	a := shell.Split(c.Args[1:], create)
	named := append(a.Values(create), a.Operands...)
	switch {
	case len(named) == 0 || strings.HasPrefix(named[0].Text, "."):
		return ""
	case named[0].Dynamic:
		return shell.Any
	}
	return named[0].Text
}

func opensPullRequest(c *shell.Command) bool {
	return (c.Name == "gh" && c.Arg(0) == "pr" || c.Name == "glab" && c.Arg(0) == "mr") &&
		c.Arg(1) == "create" && !shell.Split(c.Args, "").Has("--help --draft -d --dry-run")
}

func makesExecutable(c *shell.Command) bool {
	return c.Name == "chmod" && (strings.Contains(c.Arg(0), "+") || strings.HasPrefix(strings.TrimPrefix(c.Arg(0), "0"), "7"))
}

// gateUse says whether c gets round the gate, and whether it changes the gate or speaks for a person.
func gateUse(c *shell.Command) (bypasses, changes bool) {
	a := shell.Split(c.Args, "-C --config --color")
	verb := a.Operand(0)
	mentions := func(part string) bool {
		return slices.ContainsFunc(a.Operands, func(w shell.Word) bool { return strings.Contains(strings.ToLower(w.Text), part) })
	}
	switch {
	case a.Has("--help"):
	case c.Name == "ownproof":
		bypasses = verb == "policy" && a.Operand(1) == "approve" || verb == "agents" && a.Operand(1) == "uninstall" || a.Has("--set-aside")
		changes = verb == "approve" || verb == "signer" || verb == "mcp" && a.Operand(1) == "accept"
	case c.Name != "git":
	// The rules are read from a remote-tracking branch, so moving one by hand would replace them.
	case verb == "update-ref" || verb == "symbolic-ref" && len(a.Operands) > 2:
		bypasses = mentions("refs/remotes/")
	case verb == "fetch" || verb == "push":
		bypasses = mentions(":refs/remotes/") && path.Clean(a.Operand(1)) == "."
	case verb == "config":
		changes = mentions("ownproof") && len(a.Operands) > 2
	case verb == "remote":
		changes = a.Operand(1) == "set-head" && len(a.Operands) > 3
	}
	return bypasses || c.SkipsHooks(), changes
}
