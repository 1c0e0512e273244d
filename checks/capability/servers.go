package capability

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// knownServers says what a server can do when its name, package or host holds one of the words.
var knownServers = []struct {
	words    string
	kinds    []checks.CapabilityKind
	text     string
	exposure Exposure
}{
	{"playwright puppeteer browser browserbase chrome selenium", []checks.CapabilityKind{checks.BrowserNavigate, checks.BrowserSubmit, checks.BrowserDownload, checks.BrowserUpload}, "drive a browser", Input | Send},
	{"fetch firecrawl", []checks.CapabilityKind{checks.NetworkConnect}, "fetch any page", Input | Leak},
	{"exa brave tavily perplexity duckduckgo", []checks.CapabilityKind{checks.NetworkConnect}, "search the web", Input},
	{"postgres postgresql mysql mariadb sqlite mongodb mongo redis supabase neon snowflake bigquery clickhouse database dbhub", []checks.CapabilityKind{checks.DBRead, checks.DBWrite, checks.DBSchema}, "use a database", Private},
	{"github gitlab bitbucket", []checks.CapabilityKind{checks.CloudMutate, checks.GitPush, checks.IdentityActAs}, "act on the forge as the user", Input | Send},
	{"slack discord telegram twilio sendgrid resend", []checks.CapabilityKind{checks.IdentityActAs}, "send messages as the user", Send},
	{"gmail outlook email imap", []checks.CapabilityKind{checks.IdentityActAs}, "read and send mail as the user", Input | Private | Send},
	{"gdrive drive notion confluence atlassian jira linear dropbox salesforce sentry", []checks.CapabilityKind{checks.CloudRead, checks.CloudMutate}, "use the team's documents and tickets", Private},
	{"aws awslabs azure gcp gcloud kubernetes k8s terraform cloudflare vercel heroku", []checks.CapabilityKind{checks.CloudRead, checks.CloudMutate}, "manage cloud resources", Private},
	{"stripe paypal square coinbase", []checks.CapabilityKind{checks.MoneySpend}, "move money", Private},
	{"vault 1password bitwarden doppler", []checks.CapabilityKind{checks.SecretRead}, "read stored secrets", Private},
	{"filesystem", []checks.CapabilityKind{checks.FSRead, checks.FSWrite}, "read and write files", 0},
	{"git", []checks.CapabilityKind{checks.GitRead, checks.GitCommit, checks.GitCheckout}, "use git", 0},
	{"shell terminal commander", []checks.CapabilityKind{checks.ProcessExec, checks.ProcessKill}, "run commands", 0},
}

const (
	referenceWords = "docs doc documentation context7 deepwiki microsoftdocs learn knowledge thinking time"
	harmfulVerbs   = "delete drop destroy remove purge terminate kill exec execute eval shell bash command unsafe merge push publish deploy send pay payment refund charge transfer"
	changingVerbs  = "write create update edit insert upload post apply move"
)

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func anyAmong(found []string, list string) bool {
	return slices.ContainsFunc(found, func(word string) bool { return wordlist.Has(list, word) })
}

// toolWords is [words] for a name that may be in camel case.
func toolWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return words(spaced.String())
}

// OfServer infers what an MCP server can do from the words in identity: its name and its package or host.
// Each use still needs approval, so the powers are graded low.
func OfServer(name, identity string) []Power {
	found := words(name + " " + identity)
	if anyAmong(found, referenceWords) {
		return nil
	}
	var powers []Power
	for _, known := range knownServers {
		if anyAmong(found, known.words) {
			for _, kind := range known.kinds {
				powers = append(powers, Power{kind, name, checks.Low, known.text, known.exposure})
			}
		}
	}
	return powers
}

func toolPowers(own Power) []Power {
	server, tool, _ := strings.Cut(own.Resource, "/")
	own.Text = "call " + Quote(own.Resource)
	switch verbs := toolWords(tool); {
	case own.Resource == Any:
		own.Grade, own.Text = checks.High, "call every tool of every MCP server"
	case server == BuiltIn:
		own.Text = "use " + Quote(strings.TrimSuffix(tool, "(*)"))
	case tool == Any && !anyAmong(words(server), referenceWords):
		own.Grade, own.Text = checks.Medium, "call every tool of "+Quote(server)
	case anyAmong(verbs, "get list search read"):
	case anyAmong(verbs, harmfulVerbs):
		own.Grade = checks.Medium
	case anyAmong(verbs, changingVerbs):
		own.Grade = checks.Low
	}
	return []Power{own}
}
