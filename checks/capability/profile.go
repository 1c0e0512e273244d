// Package capability compares, by meaning, what two versions of a project let
// its coding agents do. It knows no file format: package agents builds the [Profile].
package capability

import (
	"cmp"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

const (
	// Any is the resource that stands for every one.
	Any = "*"
	// WebSearch is the tool and the resource of searching the web.
	WebSearch = "web search"
	// BuiltIn stands as the server of an agent's own tools that the taxonomy has no other entry for.
	BuiltIn = "(built-in)"
	// Environment is the key of a grant's variables and working folder among its parts.
	Environment = "its environment"
)

// Profile is all that a project's agents may do. It holds no secret, so it can be stored.
type Profile struct {
	Permissions []Permission `json:"permissions"` // in the order of their files
	Grants      []Grant      `json:"grants"`
	// Holders lists the scopes that are one skill, command or sub-agent.
	// When such a file is deleted, its restrictions have nothing left to restrict.
	Holders []string `json:"holders"`
}

// Power is something that can be done, and how much that matters.
type Power struct {
	Kind     checks.CapabilityKind `json:"capability"`
	Resource string                `json:"resource"`
	// Grade is info for what is harmless, low for what deserves a warning, and medium or more for what is dangerous.
	Grade checks.Severity `json:"grade"`
	// Text completes "the agent may …".
	Text     string   `json:"text"`
	Exposure Exposure `json:"exposure,omitempty"`
}

// Dangerous reports whether gaining p needs a maintainer's approval.
func (p Power) Dangerous() bool { return p.Grade.AtLeast(checks.Medium) }

// Origin says to whom something applies and where it is written.
type Origin struct {
	Agent string `json:"agent"`
	// Scope is the project's folder, or the path of one skill, command or sub-agent.
	Scope string `json:"scope"`
	Who   string `json:"who"` // the subject of a sentence
	Path  string `json:"path"`
	Line  int    `json:"line"`
}

// Capability reports p as coming from o.
func (o Origin) Capability(p Power, strength checks.Strength) checks.Capability {
	return checks.Capability{Kind: p.Kind, Resource: p.Resource, Strength: strength, Agent: o.Agent, Path: o.Path, Line: o.Line}
}

// Decision is what a permission rule says of the actions it matches.
type Decision string

// The decisions, strictest first.
const (
	Deny  Decision = "deny"
	Ask   Decision = "ask"
	Unset Decision = "" // no rule matches, so the user's own settings or the agent's default decide
	Allow Decision = "allow"
)

func (d Decision) looseness() int { return slices.Index([]Decision{Deny, Ask, Unset, Allow}, d) }

// Order says which of several matching rules decides.
type Order string

// The orders that agents use.
const (
	Strictest  Order = ""
	FirstMatch Order = "first"
	LastMatch  Order = "last"
	Longest    Order = "longest"
)

// Permission is one allow, ask or deny rule.
type Permission struct {
	Origin
	Kind checks.CapabilityKind `json:"capability"`
	// Tool keeps apart the rules of two tools of one kind, such as Bash and PowerShell.
	Tool string `json:"tool,omitempty"`
	// Pattern is a command, a path, a host or "server/tool", with "*" for any text.
	// In a path "*" stays within a folder and "**" does not.
	Pattern  string   `json:"pattern"`
	Decision Decision `json:"decision"`
	Order    Order    `json:"order,omitempty"`
	Written  string   `json:"written"` // as the file spells it
}

// Form is the sort of thing that a [Grant] is.
type Form string

// The forms.
const (
	Server       Form = "server"       // an MCP server
	Command      Form = "command"      // it runs by itself: a hook, a status line, a task
	Component    Form = "component"    // a plugin, package or marketplace
	Setting      Form = "setting"      // a mode, a sandbox switch, an endpoint
	Instructions Form = "instructions" // an instruction file that an agent reads
	Unread       Form = "unread"       // a file that could not be parsed
)

// Grant is any source of power other than a permission rule. Two grants with
// the same agent, scope, form and name are versions of one thing.
type Grant struct {
	Origin
	Power
	Form Form   `json:"form"`
	Name string `json:"name"`
	// Value is what the thing is: a server's command or URL without its version, a setting's value.
	Value string `json:"value,omitempty"`
	// Revision is what can change while it stays the same thing: its version.
	Revision string `json:"revision,omitempty"`
	// Parts holds a digest of each script that it runs, and of its [Environment].
	Parts map[string]checks.Digest `json:"parts,omitempty"`
	// Brings lists what else it is inferred to do.
	Brings []Power `json:"brings,omitempty"`
	// Guard, if set, names the protection that it gives, and Loss grades losing it.
	// Guarded lists the tools that a hook covers, and Admits those that a short list lets through.
	Guard   string          `json:"guard,omitempty"`
	Loss    checks.Severity `json:"loss,omitempty"`
	Guarded []string        `json:"guarded,omitempty"`
	Admits  []string        `json:"admits,omitempty"`
	// Words lets a change be shown at its own line. It is not stored.
	Words []Word `json:"-"`
}

// Word is one piece of a grant as written: its program, an argument, a variable or its URL.
type Word struct {
	Digest checks.Digest
	Line   int
}

// Worst returns the power with the highest grade, the first among equals, or the zero Power.
func Worst(powers []Power) Power {
	if len(powers) == 0 {
		return Power{}
	}
	return slices.MaxFunc(powers, func(a, b Power) int { return cmp.Compare(a.Grade.Rank(), b.Grade.Rank()) })
}

func higher(a, b checks.Severity) checks.Severity {
	if a.AtLeast(b) {
		return a
	}
	return b
}
