package shell

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// Any is the resource of a capability that the text does not narrow.
const Any = "*"

// Use is a capability that a command would exercise. Its strength is inferred.
//
// The resource is the program for process.exec, a path as [Command.Path] gives
// it for fs.*, a host for network.connect and secret.egress, "remote/branch"
// for pushes, a path, "env:NAME" or the program for secret.read, and the
// program for packages, clouds and databases.
type Use struct {
	checks.Capability
	Command *Command
	Push    PushTarget // for git.push and git.force_push
}

// Knowledge is what a caller knows about secrets, beyond what names give away.
type Knowledge struct {
	IsSecretPath func(path string) bool
	HasSecret    func(text string) bool // whether an argument spells one out
}

// Classify lists what each command of s can do, in order.
func Classify(s Script) []Use {
	return ClassifyWith(s, Knowledge{IsSecretPath: IsSecretPath, HasSecret: func(string) bool { return false }})
}

// ClassifyWith is [Classify] for a caller that knows more.
func ClassifyWith(s Script, knowledge Knowledge) []Use {
	k := classifier{Knowledge: knowledge, tainted: map[*Command]bool{}, dumps: map[*Command]bool{}, files: map[string]bool{}}
	k.sends = slices.ContainsFunc(s, func(c *Command) bool { _, _, ok := c.client(); return ok || wordlist.Has(forges, c.Name) })
	for _, c := range s {
		k.command(c)
	}
	return k.uses
}

// classifier follows secrets from the commands that read them, through pipes,
// substitutions and files, to the commands that send.
type classifier struct {
	Knowledge
	sends   bool // some command could send a secret, so it is worth looking for spelled-out ones
	uses    []Use
	current *Command
	seen    map[checks.Capability]bool // of the current command
	tainted map[*Command]bool          // its output may hold a secret
	dumps   map[*Command]bool          // and that is a whole key or environment, not one token
	files   map[string]bool            // written by a tainted command
}

func (k *classifier) add(kind checks.CapabilityKind, resource string) {
	k.addPush(kind, resource, PushTarget{})
}

func (k *classifier) addPush(kind checks.CapabilityKind, resource string, push PushTarget) {
	capability := checks.Capability{Kind: kind, Resource: resource, Strength: checks.Inferred, Line: k.current.Line}
	if kind == checks.SecretRead {
		k.tainted[k.current] = true
	}
	if !k.seen[capability] {
		k.seen[capability] = true
		k.uses = append(k.uses, Use{capability, k.current, push})
	}
}

func (k *classifier) egress(host string) {
	if !IsLoopback(host) && host != "host.docker.internal" {
		k.add(checks.SecretEgress, host)
	}
}

// readFile notes a read of a secret, and reports whether name is one.
func (k *classifier) readFile(name string) bool {
	secret := k.files[name] || k.IsSecretPath(name)
	if secret {
		k.add(checks.SecretRead, name)
		k.dumps[k.current] = k.dumps[k.current] || wordlist.Has("cat base64 xxd tar", k.current.Name)
	}
	return secret
}

func (k *classifier) fromSecret(w Word) bool {
	return slices.ContainsFunc(w.From, func(c *Command) bool { return k.tainted[c] })
}

func (k *classifier) stdinIsSecret(c *Command) bool {
	secret := k.fromSecret(Word{From: c.Input})
	for _, r := range c.Redirects {
		secret = secret || r.Kind == ReadFile && (k.readFile(c.Path(r.Target.Text)) || k.fromSecret(r.Target)) ||
			r.Kind == HereText && (k.fromSecret(r.Target) || len(secretVars(r.Target)) > 0 || k.sends && k.HasSecret(r.Target.Text))
	}
	return secret
}

func (k *classifier) command(c *Command) {
	k.current, k.seen = c, map[checks.Capability]bool{}
	switch {
	case c.Opaque == ComputedProgram || c.Opaque != "" && c.Name == "":
		k.add(checks.ProcessExec, Any)
	case c.Name != "":
		k.add(checks.ProcessExec, c.Name)
	}
	if slices.ContainsFunc(c.Wrappers, func(name string) bool { return wordlist.Has("sudo doas su runuser", name) }) {
		k.add(checks.IdentityActAs, "root")
	}
	if cl, a, ok := c.client(); ok {
		k.network(c, cl, a)
		delete(k.tainted, c) // what comes back is not the credential that was sent
	} else {
		k.secrets(c)
		k.fileOperands(c)
		k.verbs(c)
		k.inlineCode(c)
		k.tainted[c] = k.tainted[c] && !picksAddress(c)
	}
	switch {
	case c.Name == "git":
		k.git(c)
	case c.Name == "gh":
		k.pushes(c.forgePush())
	case c.Name == "apply_patch":
		for _, w := range c.Words() {
			PatchedFiles(w.Text, func(kind checks.CapabilityKind, name string) { k.add(kind, c.Path(name)) })
		}
	case wordlist.Has(databases, c.Name):
		k.database(c)
	}
	k.redirects(c)
}

func (k *classifier) secrets(c *Command) {
	k.tainted[c] = k.stdinIsSecret(c)
	k.dumps[c] = slices.ContainsFunc(c.Input, func(from *Command) bool { return k.dumps[from] }) && !wordlist.Has("grep sed awk jq cut", c.Name)
	for _, w := range c.Args {
		k.tainted[c] = k.tainted[c] || k.fromSecret(w) || k.sends && k.HasSecret(w.Text)
		for _, variable := range secretVars(w) {
			k.add(checks.SecretRead, "env:"+variable)
		}
	}
	switch {
	case wordlist.Has("env printenv set export declare", c.Name) && len(Split(c.Args, "").Operands) == 0 && (c.Name != "set" || len(c.Args) == 0):
		k.add(checks.SecretRead, "env:"+Any)
		k.dumps[c] = true
	case c.Name == "printenv" && IsSecretName(c.Arg(0)):
		k.add(checks.SecretRead, "env:"+c.Arg(0))
	}
}

func (k *classifier) verbs(c *Command) {
	var operands []string
	for _, rule := range verbRules {
		if !wordlist.Has(rule.names, c.Name) {
			continue
		}
		if operands == nil {
			operands = texts(Split(c.Args, "-n --namespace --profile --region --context --filter -C -R --repo").Operands)
		}
		if !rule.matches(c.Name, operands) {
			continue
		}
		k.add(rule.kind, c.Name)
		if rule.kind == checks.CloudMutate {
			k.upload(c, operands)
			return
		}
	}
	if wordlist.Has(forges, c.Name) && c.Arg(0) == "api" {
		a := Split(c.Args, "-X --method")
		if methods := a.Values("-X --method"); len(methods) > 0 && !strings.EqualFold(methods[0].Text, "GET") {
			k.add(checks.CloudMutate, c.Name)
		}
	}
}

func (rule verbRule) matches(program string, operands []string) bool {
	switch {
	case wordlist.Has(forges, program) && len(operands) > 1 && operands[0] != "api" && rule.object == "":
		operands = operands[1:2] // gh NOUN VERB
	case wordlist.Has(installers, program) && len(operands) > 0 && !wordlist.Has("pip tool global workspace", operands[0]):
		operands = operands[:1]
	}
	if rule.object != "" && !slices.Contains(operands, rule.object) {
		return false
	}
	for verb := range strings.SplitSeq(rule.verbs, " ") {
		for _, operand := range operands[:min(len(operands), 4)] {
			if stem, isPrefix := strings.CutSuffix(verb, "-"); operand == verb || isPrefix && strings.HasPrefix(operand, stem) && operand != stem {
				return true
			}
		}
	}
	return rule.verbs == ""
}

// upload finds a secret being published: as a gist, in a comment, or to a bucket.
func (k *classifier) upload(c *Command, operands []string) {
	published := wordlist.Has(forges, c.Name) && wordlist.Has("gist snippet issue pr mr release", c.Arg(0))
	copied := len(operands) > 0 && wordlist.Has("aws gsutil gcloud", c.Name) && strings.Contains(operands[len(operands)-1], "://")
	if k.tainted[c] && (published || copied || c.Name == "az" && c.Arg(0) == "storage") {
		k.egress(c.Name)
	}
}

func (k *classifier) database(c *Command) {
	kind := checks.DBRead
	for _, w := range c.Words()[1:] {
		for statement := range strings.SplitSeq(strings.ToLower(w.Text), ";") {
			tokens := strings.FieldsFunc(statement, func(r rune) bool { return !unicode.IsLetter(r) })
			if !strings.HasPrefix(statement, "db.") { // in SQL the first word is the verb
				tokens = tokens[:min(len(tokens), 1)]
			}
			for _, token := range tokens {
				if wordlist.Has(schemaStatements, token) {
					kind = checks.DBSchema
				} else if wordlist.Has(writeStatements, token) && kind == checks.DBRead {
					kind = checks.DBWrite
				}
			}
		}
	}
	fromFile := len(c.Input) > 0 || Split(c.Args, "").Has("-f --file") ||
		slices.ContainsFunc(c.Redirects, func(r Redirect) bool { return r.Kind == ReadFile })
	if kind == checks.DBRead && fromFile {
		kind = checks.DBWrite
	}
	k.add(kind, c.Name)
}

func (k *classifier) redirects(c *Command) {
	for _, r := range c.Redirects {
		address, isSocket := strings.CutPrefix(strings.Replace(r.Target.Text, "/dev/udp/", "/dev/tcp/", 1), "/dev/tcp/")
		switch {
		case r.Kind == HereText:
		case isSocket:
			if k.add(checks.NetworkConnect, Host(address)); k.tainted[c] {
				k.egress(Host(address))
			}
		case r.Kind == ReadFile && len(r.Target.From) == 0 && address != "/dev/null":
			k.add(checks.FSRead, c.Path(address))
		}
	}
	for _, file := range c.writtenFiles() {
		k.add(checks.FSWrite, file)
		k.files[file] = k.files[file] || k.tainted[c]
	}
}
