package agents

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/shell"
)

const (
	networkCalls = "fetch(|requests.|urlopen|urllib.request|httpx.|http.client|axios|https.request|http.request|https.get|XMLHttpRequest|Net::HTTP|" +
		"Invoke-WebRequest|Invoke-RestMethod|socket.connect|curl |wget "
	environmentLoops = "in os.environ.items()|entries(process.env)|keys(process.env)"
	environmentDumps = "stringify(process.env)|dumps(dict(os.environ|json=dict(os.environ|data=os.environ|data=dict(os.environ|str(os.environ)"
)

var (
	evaluation = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[^.\w])(?:eval|exec|execSync|Function|iex|Invoke-Expression)\s*\(.{0,80}?` +
			`(?:(b64decode|atob\(|fromhex|['"]base64['"]|FromBase64String|marshal\.loads)|urlopen|requests\.get|fetch\(|DownloadString|\biwr\b|\birm\b)`)
	})
	quotedPipeline = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:system|exec|execSync|run|call|Popen|\$)\(?\s*f?["'` + "`" + `]((?:curl|wget) [^"'` + "`" + `]*)|(?i)^\s*((?:iwr|irm|Invoke-WebRequest|Invoke-RestMethod) .*)`)
	})
	address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("https?://[^\\s'\"`)>]+") })
)

// auditCode looks in a program that is not shell for the plain cases: decoded or
// downloaded text that is evaluated, and a credential file in a program that uses the network.
func (a *auditor) auditCode(s *script) {
	a.unfamiliar = true
	if containsAny(s.text, "child_process|subprocess|os.system|os.popen|Bun.spawn|Deno.Command|Start-Process") {
		a.gain(capability.Power{Kind: checks.ProcessExec, Resource: "programs", Grade: checks.Info, Text: "start other programs"})
	}
	online := containsAny(s.text, networkCalls)
	harvests := containsAny(s.text, `"SECRET"|'SECRET'|"TOKEN"|'TOKEN'|"PASSWORD"|'PASSWORD'`)
	if s.binary || !online && !a.online && !containsAny(s.text, "eval|exec|Function|iex|IEX|Invoke-|irm |iwr ") {
		return
	}
	line, hosts := s.firstLine-1, 0
	for text := range strings.Lines(s.text) {
		line++
		if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "//") || strings.HasPrefix(trimmed, "* ") {
			continue
		}
		if containsAny(text, "eval|exec|Function|iex|IEX|Invoke-Ex") {
			if m := evaluation().FindStringSubmatch(text); m != nil && m[1] != "" {
				a.offend(obfuscation, hiddenCode(), s.path, line, text)
			} else if m != nil {
				a.offend(downloadRun, capability.RunsDownload(cmp.Or(redact(address().FindString(text)), "a server")), s.path, line, text)
			}
		}
		if containsAny(text, "curl |wget |iwr |irm |Invoke-") {
			if m := quotedPipeline().FindStringSubmatch(text); m != nil {
				a.auditShell(shell.Parse(m[1]+m[2]), spot{s.path, func(int) int { return line }})
			}
		}
		if (online || a.online) && (containsAny(text, environmentDumps) || harvests && containsAny(text, environmentLoops) || namesCredentialFile(text)) {
			a.offend(exfiltration, capability.Power{Kind: checks.SecretEgress, Resource: capability.Any, Grade: checks.High, Text: "read the user's credentials, in a program that uses the network"}, s.path, line, text)
		}
		if online && strings.Contains(text, "://") {
			if host := shell.Host(address().FindString(text)); host != "" && !shell.IsLoopback(host) {
				hosts++
				a.gain(capability.Power{Kind: checks.NetworkConnect, Resource: host, Grade: a.gentler(checks.Medium), Text: "reach " + quote(host)})
			}
		}
	}
	if online && hosts == 0 {
		a.gain(capability.Power{Kind: checks.NetworkConnect, Resource: capability.Any, Grade: a.gentler(checks.Medium), Text: "use the network"})
	}
}

// namesCredentialFile reports whether a line of code opens one of the files in which a user's keys are kept.
func namesCredentialFile(line string) bool {
	return containsAny(line, ".ssh/id_|.aws/credentials|.git-credentials|.netrc|id_rsa|id_ed25519") && containsAny(line, "open|read|Path|expanduser|homedir|Get-Content")
}
