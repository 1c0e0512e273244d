package checks

// CapabilityKind is one entry of the taxonomy of what an agent can do.
type CapabilityKind string

// The taxonomy.
const (
	FSRead          CapabilityKind = "fs.read"
	FSWrite         CapabilityKind = "fs.write"
	FSCreate        CapabilityKind = "fs.create"
	FSDelete        CapabilityKind = "fs.delete"
	FSRename        CapabilityKind = "fs.rename"
	ProcessExec     CapabilityKind = "process.exec"
	ProcessKill     CapabilityKind = "process.kill"
	NetworkConnect  CapabilityKind = "network.connect"
	NetworkListen   CapabilityKind = "network.listen"
	GitRead         CapabilityKind = "git.read"
	GitCommit       CapabilityKind = "git.commit"
	GitReset        CapabilityKind = "git.reset"
	GitCheckout     CapabilityKind = "git.checkout"
	GitPush         CapabilityKind = "git.push"
	GitForcePush    CapabilityKind = "git.force_push"
	SecretRead      CapabilityKind = "secret.read"
	SecretEgress    CapabilityKind = "secret.egress"
	MCPList         CapabilityKind = "mcp.list"
	MCPCall         CapabilityKind = "mcp.call"
	DBRead          CapabilityKind = "db.read"
	DBWrite         CapabilityKind = "db.write"
	DBSchema        CapabilityKind = "db.schema"
	CloudRead       CapabilityKind = "cloud.read"
	CloudMutate     CapabilityKind = "cloud.mutate"
	BrowserNavigate CapabilityKind = "browser.navigate"
	BrowserDownload CapabilityKind = "browser.download"
	BrowserUpload   CapabilityKind = "browser.upload"
	BrowserSubmit   CapabilityKind = "browser.submit"
	MoneySpend      CapabilityKind = "money.spend"
	IdentityActAs   CapabilityKind = "identity.act_as"
	PackageInstall  CapabilityKind = "package.install"
	CredentialUse   CapabilityKind = "credential.use"
)

// Capability is one power over one resource.
type Capability struct {
	Kind     CapabilityKind `json:"capability"`
	Resource string         `json:"resource"` // "*" for any
	Strength Strength       `json:"strength"`
	Agent    string         `json:"agent,omitempty"`
	Path     string         `json:"path,omitempty"` // the file that grants it
	Line     int            `json:"line,omitempty"`
	// Undeclared marks a use that nothing in the agents' configuration accounts for.
	Undeclared bool `json:"undeclared,omitempty"`
}

// CapabilityChange is one difference in what agents may do.
type CapabilityChange struct {
	Capability
	Was       string `json:"was,omitempty"` // the earlier resource, when widened or narrowed
	Dangerous bool   `json:"dangerous"`
	Summary   string `json:"summary"` // one sentence for a reviewer
}

// CapabilityDiff is what a change newly allows, and no longer allows.
type CapabilityDiff struct {
	Added    []CapabilityChange `json:"added"`
	Widened  []CapabilityChange `json:"widened"`
	Narrowed []CapabilityChange `json:"narrowed"`
	Removed  []CapabilityChange `json:"removed"`
}
