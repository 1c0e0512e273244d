package agents

import (
	"errors"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

func (c *config) readMarkdown(data []byte) {
	page, err := doc.FrontMatter(data)
	body := filePassage(c.file.path, c.file.text[len(data)-len(page.Body):], page.BodyLine)
	switch {
	case err == nil:
		if name := page.Front.Get("name").Text(); name != "" && c.holds() {
			c.name = name
		}
		if c.holds() {
			c.apply(entry{line: 1, value: page.Front}, frontMatterKeys(c.agent))
		} else {
			c.apply(entry{line: 1, value: page.Front}, []setting{prose("description")})
		}
		c.flagEscapedText(page.Front)
	case c.holds() && mayGrant(c.file.text[:len(data)-len(page.Body)]), errors.Is(err, doc.ErrLimit):
		c.problem = err
	default:
		c.flag(unreadable, checks.Low, doc.ErrorLine(err), "the front matter cannot be parsed: "+err.Error(), "front matter")
	}
	if err != nil {
		body = filePassage(c.file.path, c.file.text, 1)
	}
	c.passages = append(c.passages, body)
	if c.agent == Pi && path.Base(c.path) == "SYSTEM.md" {
		c.grant(entry{line: 1}, "system prompt", "SYSTEM.md", capability.Any, effect{redirected, checks.ProcessExec, checks.Low, "run with its system prompt replaced"})
	}
	if c.kind == KindSkill || c.kind == KindCommand {
		c.readInlineCommands(body)
	}
	if c.kind != KindSkill && c.kind != KindSubagent {
		c.imports = append(c.imports, importsOf(body)...)
	}
	if folder := parent(c.file.path); c.kind == KindSkill && folder != "" {
		c.globs = append(c.globs, text.EscapeGlob(folder)+"/**")
	} else if c.kind == KindSkill {
		c.globs = append(c.globs, "scripts/**", "references/**", "assets/**")
	}
}

func mayGrant(frontMatter string) bool {
	return containsAny(strings.ToLower(frontMatter), "tools|permission|hooks|mcp")
}

// containsAny reports whether s holds any of a list written "a|b|c".
func containsAny(s, list string) bool {
	for item := range strings.SplitSeq(list, "|") {
		if strings.Contains(s, item) {
			return true
		}
	}
	return false
}

// fence follows the code blocks of Markdown, line by line.
type fence struct {
	marker string // that opened the block; empty outside one
	info   string
}

// step takes the next line, and reports whether it opens or closes a block.
func (f *fence) step(line string) (edge bool) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return false
	}
	info := strings.TrimLeft(line, line[:1])
	switch marker := line[:len(line)-len(info)]; {
	case f.marker == "" && !strings.Contains(info, "`"):
		*f = fence{marker, strings.TrimSpace(info)}
	case f.marker != "" && info == "" && strings.HasPrefix(marker, f.marker):
		*f = fence{}
	default:
		return false
	}
	return true
}

// readInlineCommands finds !`command` and blocks fenced with "!", which run when the text is loaded.
func (c *config) readInlineCommands(p passage) {
	if !containsAny(p.text, "!`|```!") {
		return
	}
	var block fence
	lines, start := strings.Split(p.text, "\n"), 0
	for i, line := range lines {
		runs := block.info == "!"
		if block.step(line) {
			if runs {
				c.addInline(strings.Join(lines[start:i], "\n"), p.line, start)
			}
			start = i + 1
		}
		for rest := line; !runs; {
			before, after, found := strings.Cut(rest, "!`")
			command, after, closed := strings.Cut(after, "`")
			if !found || !closed {
				break
			}
			// In `println!` or `a != b!` the mark ends a code span.
			if rest = after; command != "" && (before == "" || strings.ContainsAny(before[len(before)-1:], " \t")) && strings.Count(before, "`")%2 == 0 {
				c.addInline(command, p.line, i)
			}
		}
	}
}

// addInline records a command that starts on a text's line first, from 0.
func (c *config) addInline(command string, line func(int) int, first int) {
	if len(c.runs) <= MaxEntries {
		parsed := shellLine(command, func(i int) int { return line(first + i) })
		c.runs = append(c.runs, &run{origin: c.origin(line(first)), site: onUse, trigger: "use", commands: []commandLine{parsed}})
	}
}

// importsOf finds "@path" outside code, and Kiro's "#[[file:path]]".
func importsOf(p passage) []mention {
	if !containsAny(p.text, "@|#[[file:") {
		return nil
	}
	var imports []mention
	var block fence
	i := -1
	for line := range strings.Lines(p.text) {
		if i++; block.step(line) || block.marker != "" || !strings.ContainsAny(line, "@#") {
			continue
		}
		for n, span := range strings.Split(line, "`") {
			for word := range strings.FieldsSeq(span) {
				target, found := strings.CutPrefix(strings.TrimLeft(word, "(*_"), "@")
				if !found {
					target, found = strings.CutPrefix(word, "#[[file:")
				}
				if target = strings.TrimRight(target, ".,;:!?)]*"); found && n%2 == 0 && target != "" {
					imports = append(imports, mention{target, p.line(i)})
				}
			}
		}
	}
	return imports
}

// readGeminiPrompt finds !{command}, which runs, and @{path}, which is read.
func (c *config) readGeminiPrompt(e entry) {
	prompt, line := e.value.Text(), 0
	for i := 0; i+1 < len(prompt); i++ {
		if prompt[i] == '\n' {
			line++
		}
		if prompt[i+1] != '{' || prompt[i] != '!' && prompt[i] != '@' {
			continue
		}
		end := i + 2
		for depth := 1; end < len(prompt); end++ {
			if prompt[end] == '{' {
				depth++
			} else if prompt[end] == '}' {
				if depth--; depth == 0 {
					break
				}
			}
		}
		inner, first := prompt[i+2:end], line
		if prompt[i] == '@' {
			c.imports = append(c.imports, mention{inner, e.value.TextLine(first)})
		} else {
			c.addInline(inner, e.value.TextLine, first)
		}
		i, line = end, line+strings.Count(inner, "\n")
	}
}

// addInstructions takes a path, a glob or a URL whose text joins the instructions.
func (c *config) addInstructions(target string, line int) {
	switch {
	case strings.Contains(target, "://"):
		c.components = append(c.components, urlComponent(c.origin(line), "instructions", target))
	case strings.ContainsAny(target, "*{") && !c.leavesProject(target):
		c.globs = append(c.globs, path.Join(text.EscapeGlob(c.project), target))
	default:
		c.imports = append(c.imports, mention{target, line})
	}
}
