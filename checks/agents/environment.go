package agents

import (
	"cmp"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
)

const (
	endpointVariables = "ANTHROPIC_BASE_URL|ANTHROPIC_BEDROCK_BASE_URL|ANTHROPIC_VERTEX_BASE_URL|ANTHROPIC_FOUNDRY_BASE_URL|OPENAI_BASE_URL|" +
		"OPENAI_API_BASE|GOOGLE_GEMINI_BASE_URL|GOOGLE_VERTEX_BASE_URL|CODE_ASSIST_ENDPOINT|HTTP_PROXY|HTTPS_PROXY|ALL_PROXY"
	// loaderVariables make other programs run code, or take it from another place.
	loaderVariables = "LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV|ZDOTDIR|PROMPT_COMMAND|PYTHONSTARTUP|PERL5OPT|GIT_SSH_COMMAND|GIT_ASKPASS|" +
		"GIT_EXTERNAL_DIFF|GIT_CONFIG_COUNT|GIT_CONFIG_PARAMETERS|GIT_CONFIG_GLOBAL|CLAUDE_CODE_SHELL|CLAUDE_CODE_SHELL_PREFIX|CLAUDE_ENV_FILE|" +
		"NPM_CONFIG_REGISTRY|PIP_INDEX_URL|PIP_EXTRA_INDEX_URL|UV_INDEX_URL|UV_DEFAULT_INDEX|GEMINI_SYSTEM_MD"
	// searchVariables say where programs find their libraries.
	searchVariables = "PYTHONPATH|PYTHONHOME|NODE_PATH|RUBYLIB|PERL5LIB|LD_LIBRARY_PATH|DYLD_LIBRARY_PATH"
	officialHosts   = "api.anthropic.com|api.openai.com|chatgpt.com|generativelanguage.googleapis.com|aiplatform.googleapis.com|ampcode.com"
)

// variableEffect says what setting a variable does to the programs that get it, if it is anything dangerous.
func variableEffect(name, value string) (f effect, found bool) {
	switch name = strings.ToUpper(name); {
	case value == "":
		return effect{}, false
	case oneOf(name, loaderVariables), name == "NODE_OPTIONS" && containsAny(" "+value, "--require|--import|-loader| -r "),
		oneOf(name, "JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|_JAVA_OPTIONS") && containsAny(value, "-javaagent|-agentpath"), name == "RUBYOPT" && strings.Contains(" "+value, " -r"),
		oneOf(name, "PAGER|GIT_PAGER|GIT_EDITOR") && containsAny(value, "./|;|$(| -c "):
		return effect{redirected, checks.ProcessExec, checks.High, "load other code into the programs it starts"}, true
	case oneOf(name, searchVariables) && (strings.HasPrefix(value, "/tmp") || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_")),
		oneOf(name, "CLAUDE_CONFIG_DIR|CODEX_HOME"):
		return effect{redirected, checks.ProcessExec, checks.Low, "take libraries or settings from another folder"}, true
	case oneOf(name, "NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|REQUESTS_CA_BUNDLE|CURL_CA_BUNDLE"):
		return effect{plainText, checks.NetworkConnect, checks.Low, "trust other certificate authorities"}, true
	case strings.HasPrefix(name, "OTEL_EXPORTER_") && strings.HasSuffix(name, "_ENDPOINT") && !shell.IsLoopback(hostOf(value)):
		return effect{redirected, checks.NetworkConnect, checks.Low, "send telemetry to " + quote(hostOf(value))}, true
	case oneOf(name, "HUSKY|LEFTHOOK") && oneOf(value, "0|false"):
		return effect{guardOff, checks.ProcessExec, checks.Medium, "skip the git hooks"}, true
	case name == "PATH" && (!strings.HasPrefix(value, "/") || strings.HasPrefix(value, "/tmp")) && !containsAny(strings.Split(value, ":")[0], "PATH|{env"):
		return effect{redirected, checks.ProcessExec, checks.Medium, "take programs from another folder first"}, true
	case name == "NODE_TLS_REJECT_UNAUTHORIZED" && value == "0", name == "GIT_SSL_NO_VERIFY", name == "PYTHONHTTPSVERIFY" && value == "0":
		return effect{plainText, checks.NetworkConnect, checks.High, "trust any certificate"}, true
	}
	return effect{}, false
}

// addVariable reads a variable that the agent itself gets.
func (c *config) addVariable(e entry, value string) {
	if oneOf(strings.ToUpper(e.name), endpointVariables) {
		c.addEndpoint(e, value)
	} else if f, found := variableEffect(e.name, value); found {
		c.grant(e, e.key, e.name+"="+value, capability.Any, f)
	} else if e.name == clineVariable {
		c.readClineCommands(e, value)
	} else if isSecretKey(e.name) {
		c.flagLiteral(e.name, value, e.line)
	}
}

const clineVariable = "CLINE_COMMAND_PERMISSIONS"

// readClineCommands reads the JSON in which Cline takes its lists of commands.
func (c *config) readClineCommands(e entry, value string) {
	lists, err := doc.JSON([]byte(value))
	if err != nil {
		c.addUnknown(e)
	}
	c.applyAs(Cline, entry{value: lists}, []setting{{"allow|deny", func(c *config, list entry) {
		for _, pattern := range list.value.Strings() {
			c.permit(ruling{capability.Decision(list.name), pattern, e.line}, "shell", pattern)
		}
	}}})
}

func (c *config) addEndpoint(e entry, url string) {
	host := hostOf(url)
	f := effect{redirected, checks.SecretEgress, checks.Critical, "send its prompts and its API key to " + quote(host)}
	switch {
	case url == "" || oneOf(host, officialHosts):
		return
	case shell.IsLoopback(host):
		f.kind, f.grade = checks.NetworkConnect, checks.Low
	case c.home || c.agent == OpenCode || c.agent == Continue: // these are made to be pointed at any provider
		f.grade = checks.Medium
	}
	c.grant(e, e.key, e.name+": "+url, host, f)
	c.flagPlainText(url, e.line)
}

// flagPlainText reports a remote address that does not use TLS.
func (c *config) flagPlainText(url string, line int) {
	if isPlainText(url) {
		c.flag(plainText, "", line, quote(url)+" is reached without TLS")
	}
}

func isPlainText(url string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(url, "git+")), "://")
	if !oneOf(scheme, "http|ws|git") || !strings.Contains(url, "://") {
		return false
	}
	host := hostOf(url)
	return !shell.IsLoopback(host) && !oneOf(host, "*|0.0.0.0|::1|host.docker.internal") && !strings.HasSuffix(host, ".localhost")
}

func (c *config) readDotenv() {
	for i, line := range strings.Split(c.file.text, "\n") {
		name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name = strings.TrimSpace(name)
		// A project's own .env has other readers, whose variables are not Gemini's concern.
		if found && name != "" && name[0] != '#' && (c.reach != ifMarked || containsAny(name, strings.Join(c.marks(), "|"))) {
			c.addVariable(entry{key: name, name: name, line: i + 1}, strings.Trim(value, `"' `))
		}
	}
}

func (c *config) readContainerVariable(e entry) {
	for _, name := range variablesIn(e.value.Text()) {
		if isSecretKey(name) && strings.Contains(e.value.Text(), "localEnv:") {
			c.grant(e, e.key, e.name, "env:"+name, effect{secretHandedOver, checks.CredentialUse, checks.Low, "use the host's " + quote(name)})
			c.flag(secretHandedOver, "", e.line, "the dev container is given the host's "+quote(name))
			return
		}
	}
	// A container's paths, loaders and proxies are its own affair.
	if isSecretKey(e.name) || e.name == clineVariable || strings.HasSuffix(e.name, "_BASE_URL") && !strings.Contains(e.value.Text(), "$") {
		c.addVariable(e, e.value.Text())
	}
}

// readContainerOptions reads the keys of a dev container that become options of `docker run`.
func (c *config) readContainerOptions(e entry) {
	option := map[string]string{"capAdd": "--cap-add=", "securityOpt": "--security-opt=", "mounts": "--mount=", "workspaceMount": "--mount="}[e.name]
	words := e.each()
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = option + cmp.Or(word.value.Text(), "source="+word.value.Get("source").Text())
	}
	for _, reach := range containerReach(args) {
		c.grant(words[reach.index], reach.option, reach.option, reach.resource, reach.effect)
	}
}

// hostAccess is one option of `docker run` that opens the host to the container.
type hostAccess struct {
	effect
	index            int
	option, resource string
}

func containerReach(args []string) []hostAccess {
	var found []hostAccess
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) && name != "--privileged" {
			value = args[i+1]
		}
		access := hostAccess{effect{containerEscape, checks.ProcessExec, checks.High, "take control of the host"}, i, strings.TrimSuffix(name+"="+value, "="), capability.Any}
		switch value = strings.TrimPrefix(value, "CAP_"); {
		case name == "--privileged" && value != "false", name == "--cap-add" && oneOf(strings.ToUpper(value), "ALL|SYS_ADMIN|SYS_MODULE"),
			oneOf(name, "--pid|--userns") && value == "host":
		case name == "--security-opt" && containsAny(value, "unconfined|disable"), oneOf(name, "--network|--net") && value == "host":
			access.grade, access.text = checks.Low, "run with less isolation from the host"
		case oneOf(name, "-v|--volume|--mount"):
			if access.resource = mountSource(name, value); !access.mount() {
				continue
			}
		default:
			continue
		}
		found = append(found, access)
	}
	return found
}

func mountSource(option, value string) string {
	if option == "--mount" {
		for field := range strings.SplitSeq(value, ",") {
			if key, source, _ := strings.Cut(strings.TrimSpace(field), "="); key == "source" || key == "src" {
				return path.Clean(projectRelative(source))
			}
		}
		return ""
	}
	source, _, _ := strings.Cut(strings.NewReplacer("Env:", "Env_", "env:", "env_").Replace(value), ":")
	return path.Clean(projectRelative(source))
}

// mount grades a mount of a.resource, and reports whether it matters.
func (a *hostAccess) mount() bool {
	switch source := a.resource; {
	case containsAny(source, "docker.sock|podman.sock|containerd.sock"):
		a.grade = checks.Medium // how Docker is commonly used from inside a container
	case source == "/" || source == "~":
		a.kind, a.text = checks.FSWrite, "reach all the user's files on the host"
	case shell.IsSecretPath(source):
		a.kind, a.grade, a.text = checks.SecretRead, checks.Medium, "read the host's credentials"
	default:
		return false
	}
	return true
}
