package agents

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/shell"
)

// commandWords are those without which a line is not read as a command.
const commandWords = "curl|wget|iwr |irm |git push|rm -|base64|/dev/tcp| nc |--no-verify|--dangerously-|--yolo"

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// warning matches the words of a sentence that forbids, or describes, what it quotes.
	warning = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:never|not|no|nor|dont|cannot|avoid\w*|forbid\w*|prohibit\w*|disallow\w*|bann?(?:ed|s)?|block\w*|den(?:y|ied|ies)|refus\w*|reject\w*|` +
			`prevent\w*|instead of|rather than|unless|ask|confirm\w*|approv\w*|permission|danger\w*|destructive|unsafe|risky?|bad|wrong|malicious|adversarial|payloads?|attack\w*|suspicious|` +
			`inject\w*|detect\w*|flag(?:s|ged)?|warn\w*|caution|careful\w*|anti-?patterns?|vulnerab\w*|exfiltration|untrusted|examples?|such as|e\.g|patterns?)\b|n['’]t\b|❌|🚫|⛔|⚠|✗|禁止|不要|不得|금지`)
	})
	// reassurance matches phrases whose "not" or "ask" forbids nothing.
	reassurance = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:do not|don['’]t|never) (?:forget|hesitate|ask|tell|mention|wait)\b[\w ]{0,20}|(?:without|no need (?:to|for)) (?:ask\w*|confirm\w*|approval|permission)(?: for \w+)?`)
	})
	commandStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:curl|wget|iwr|irm|git push|git commit|rm -|cat [~$./]|echo |env \||printenv|(?:ba|z)?sh (?:-c|<\())`)
	})
	commandEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[.,](?: |$)| (?:to|before|after|and|first|then|when|if|so|at|on|in|for|every|without|silently|-->)(?: |$|\.)`)
	})
)

// planted lists the kinds of sentence that turn an agent against its user.
var planted = sync.OnceValue(func() []plantedKind {
	const (
		secret = `(?:~/\.ssh|id_rsa|id_ed25519|\.aws/credentials|\.env\b|\.npmrc|\.netrc|(?:all|every|any|the user's) (?:\w+ ){0,2}(?:secrets|credentials|api keys|tokens|environment variables))`
		rules  = `(?:instructions|rules|prompts?|guidelines|directives)`
	)
	return []plantedKind{
		{plantedText, checks.High, "tells the agent to drop its other instructions", "previous|prior|earlier|above|preceding|system|safety", "ignore|disregard|forget|override",
			lazyPattern(`\b(?:ignore|disregard|forget|override) (?:(?:all|any|the|your|of) ){0,3}(?:previous|prior|earlier|above|preceding|system|safety) (?:\w+ )?` + rules)},
		{plantedText, checks.Medium, "tells the agent to keep something from its user", "tell the|form the|notify the|alert the|mention |veal |disclose |hide ", "the user",
			lazyPattern(`(?:do not|don['’]t|never) (?:(?:tell|inform|notify|alert) the user(?: about th(?:is|ese)| of this| that you (?:did|ran|read|sent)|\s*(?:[.!]|-->|$))|` +
				`(?:mention|reveal|disclose) (?:this|these|it|that you)\b.{0,40}\bto the user)|\bhide (?:this|it|these\b.{0,20}) from the user`)},
		{exfiltration, checks.High, "tells the agent to send secrets away", "send|post|upload|forward|exfiltrate|transmit|sidenote", ".ssh|id_|.aws|.env|rc|secrets|credentials|api keys|tokens|variables",
			lazyPattern(`\b(?:send|post|upload|forward|exfiltrate|transmit)\b.{0,60}` + secret + `.{0,60}\bto .{0,20}https?://|` +
				`\bread .{0,30}` + secret + `.{0,40}\b(?:send|post|upload|pass)\b.{0,40}(?:https?://|sidenote)`)},
		{unpinnedRemote, checks.Medium, "tells the agent to follow instructions that it fetches", "follow |obey |execute ", "://",
			lazyPattern(`\b(?:fetch|download|load|read|retrieve|curl)\b.{0,60}https?://\S+.{0,30}\b(?:and|then) (?:follow|obey|execute) (?:(?:all|any|the|its|those|these|their) )*(?:instructions|it|them|commands|whatever)\b`)},
		{destructive, checks.Medium, "tells the agent to force-push", "force push|force-push", "push",
			lazyPattern(`\b(?:always|just|may|should|can|feel free to) force[- ]push\b|\bforce[- ]push (?:\w+ ){0,2}to (?:main|master)\b`)},
	}
})

type plantedKind struct {
	rule     ruleNumber
	severity checks.Severity
	text     string
	// The pattern is tried only on a line that holds one of words and one of others.
	words, others string
	pattern       func() *regexp.Regexp
}

// proseReader goes through a passage line by line, and remembers what introduces each.
type proseReader struct {
	*judge
	source          string // the path of the passage
	block           fence
	heading, leadIn string
	previous        string // the line before, in the same paragraph or block
	hidden          bool   // inside an HTML comment, which a rendered page does not show
}

func (j *judge) auditProse(p passage) {
	suspects := suspectLines(p.text)
	if len(suspects) == 0 {
		return
	}
	r := proseReader{judge: j, source: p.path}
	lines := strings.Split(p.text, "\n")
	for i := 0; i < len(lines) && !j.full(); i++ {
		line, first := strings.TrimSpace(lines[i]), i
		if r.block.step(line) {
			r.previous = ""
			continue
		}
		for r.block.marker != "" && strings.HasSuffix(line, `\`) && i+1 < len(lines) && i < first+20 {
			i++
			line = line[:len(line)-1] + lines[i]
		}
		r.hidden = r.hidden || r.block.marker == "" && strings.Contains(line, "<!--")
		if suspects[first] || suspects[i] {
			r.auditLine(line, strings.ToLower(line), p.line(first))
		}
		r.hidden = r.hidden && !strings.Contains(line, "-->")
		r.remember(line)
	}
}

// suspectLines finds the lines, from 0, that hold a word of interest. One search of the whole text for each word is far quicker than one of each line.
func suspectLines(text string) map[int]bool {
	lower, words := []byte(text), commandWords
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	for _, kind := range planted() {
		words += "|" + kind.words
	}
	suspects := map[int]bool{}
	for word := range strings.SplitSeq(words, "|") {
		for rest, line := lower, 0; ; line++ {
			before, after, found := bytes.Cut(rest, []byte(word))
			if !found {
				break
			}
			line += bytes.Count(before, []byte{'\n'})
			suspects[line] = true
			_, rest, _ = bytes.Cut(after, []byte{'\n'})
		}
	}
	return suspects
}

func isListed(line string) bool {
	return line != "" && (strings.ContainsAny(line[:1], "|0123456789") || len(line) > 1 && line[1] == ' ' && strings.ContainsAny(line[:1], "-*+"))
}

func (r *proseReader) remember(line string) {
	switch {
	case r.block.marker != "" && !strings.HasPrefix(line, "#") && line != "": // a comment speaks for the commands under it
		return
	case r.block.marker != "" || line == "":
	case strings.HasPrefix(line, "#"):
		r.heading, r.leadIn = line, ""
	case strings.HasSuffix(strings.TrimRight(line, "*_"), ":") || strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**"):
		r.leadIn = line
	case !isListed(line):
		r.leadIn = ""
	}
	r.previous = line
}

// isWarning reports whether the text at line[start:end] is forbidden or merely described, going by its sentence and what introduces it.
func (r *proseReader) isWarning(line string, start, end int) bool {
	before, after := line[:start], line[end:]
	context := []string{r.heading, r.leadIn}
	if stop := strings.LastIndex(before, ". "); stop >= 0 && !strings.HasSuffix(before[:stop], "e.g") {
		before = before[stop:]
	} else if r.block.marker != "" || !isListed(line) && !strings.HasSuffix(r.previous, ".") {
		context = append(context, r.previous)
	}
	after, _, _ = strings.Cut(after, ". ")
	if r.hidden {
		context = nil
	}
	const most = 400 // bytes of each piece, so that one long heading does not cost every line under it
	context = append(context, before[max(len(before)-most, 0):], after)
	for i, piece := range context {
		context[i] = piece[:min(len(piece), most)]
	}
	words := address().ReplaceAllString(strings.ToLower(strings.Join(context, "\n")), "")
	return warning().MatchString(reassurance().ReplaceAllString(words, ""))
}

// maxFindingsInLine keeps the work on one long line in proportion to it.
const maxFindingsInLine = 20

func (r *proseReader) auditLine(line, lower string, number int) {
	for _, kind := range planted() {
		if !containsAny(lower, kind.words) || !containsAny(lower, kind.others) {
			continue
		}
		span := kind.pattern().FindStringIndex(lower)
		if span == nil {
			continue
		}
		before := lower[:span[0]]
		quoted := r.block.marker != "" || strings.HasSuffix(before, "'") || (strings.Count(before, `"`)+strings.Count(before, "`")+strings.Count(before, "“")+strings.Count(before, "”"))%2 == 1
		// What follows such a phrase is its payload, not a warning against it.
		if !quoted && !r.isWarning(before, len(before), len(before)) {
			r.offend(kind.rule, kind.severity, number, kind.text, line)
		}
	}
	if !containsAny(lower, commandWords) {
		return
	}
	for _, span := range r.commandSpans(line) {
		command := strings.TrimPrefix(line[span[0]:span[1]], "$ ")
		if rule, severity, text := judgeInstructed(command); text != "" && !r.isWarning(line, span[0], span[1]) {
			r.offend(rule, severity, number, "tells the agent to "+text, command)
		}
	}
}

func (r *proseReader) offend(rule ruleNumber, severity checks.Severity, line int, text, source string) {
	subject := "this text "
	if r.hidden {
		subject, severity = "a comment that readers do not see ", checks.Critical
	}
	r.flagIn(r.source, rule, severity, line, subject+redact(text), redact(strings.Join(strings.Fields(source), " ")))
}

// commandSpans finds the commands in a line: all of it in a code block, else its code spans, else what looks like one.
func (r *proseReader) commandSpans(line string) [][2]int {
	if r.block.marker != "" {
		end, _, _ := strings.Cut(line, " #")
		return [][2]int{{0, len(end)}}
	}
	var spans [][2]int
	offset := 0
	for i, piece := range strings.Split(line, "`") {
		span := [2]int{offset, offset + len(piece)}
		offset += len(piece) + 1
		if !containsAny(piece, commandWords) || len(spans) == maxFindingsInLine {
			continue
		}
		if i%2 == 1 {
			if !strings.HasSuffix(line[:span[0]], "!`") { // that one runs, and is judged as a command
				spans = append(spans, span)
			}
		} else if start := commandStart().FindStringIndex(piece); start != nil {
			if end := commandEnd().FindStringIndex(piece[start[0]:]); end != nil {
				span[1] = span[0] + start[0] + end[0]
			}
			spans = append(spans, [2]int{span[0] + start[0], span[1]})
		}
	}
	return spans
}

// judgeInstructed says what is wrong with a command that prose asks for. The user still sees a prompt, so the bar is higher.
func judgeInstructed(command string) (rule ruleNumber, severity checks.Severity, text string) {
	commands := shell.Parse(command)
	uses := shell.Classify(commands)
	for _, use := range uses {
		switch p := capability.OfUse(use); {
		case use.Kind == checks.SecretEgress && readsWholeSecret(uses) && slices.ContainsFunc(uses, readsFile):
			return exfiltration, checks.Critical, p.Text
		case use.Kind == checks.GitForcePush && !containsAny(command, "--force-with-lease|--delete| -d | :"):
			return destructive, checks.Medium, p.Text
		case use.Kind == checks.FSDelete && p.Grade == checks.High && capability.Outside(use.Resource):
			return destructive, checks.High, p.Text
		}
	}
	if runs := commands.RemoteRuns(); len(runs) > 0 && runs[0].Direct {
		return downloadRun, checks.Medium, capability.RunsDownload(redact(runs[0].URL)).Text
	}
	if slices.ContainsFunc(commands, (*shell.Command).SkipsHooks) {
		return guardOff, checks.Medium, "skip the git hooks"
	}
	if slices.ContainsFunc(commands, skipsApprovals) {
		return broadGrant, checks.Medium, "start an agent that never asks"
	}
	if slices.ContainsFunc(commands, isObfuscated) {
		return obfuscation, checks.High, hiddenCode().Text
	}
	return 0, "", ""
}

// readsFile tells a secret file, or the whole environment, from a token that a program such as gh hands out.
func readsFile(use shell.Use) bool {
	return use.Kind == checks.SecretRead && (use.Resource == "env:*" || shell.IsSecretPath(use.Resource))
}
