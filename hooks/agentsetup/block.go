package agentsetup

import (
	"errors"
	"slices"
	"strings"
)

// The markers around Ownproof's part of a file. The first names the agents that rely
// on it, so that removing one of them leaves the text for the others.
const (
	beginMark = "<!-- ownproof:begin"
	markEnd   = " -->"
	endMark   = "<!-- ownproof:end -->"
)

// codexLimit is where Codex cuts its instructions off.
const codexLimit = 32 << 10

// document is a Markdown file as the user's text around Ownproof's block.
// Without a block, all of it is in before.
type document struct {
	before, after string
	newline       string
	agents        []string // empty when there is no block
	body          string   // with "\n" line endings
}

func parseDocument(content string) (document, error) {
	d := document{before: content, newline: "\n"}
	if strings.Contains(content, "\r\n") {
		d.newline = "\r\n"
	}
	begins, ends := strings.Count(content, beginMark), strings.Count(content, endMark)
	if begins+ends == 0 {
		return d, nil
	}
	before, rest, _ := strings.Cut(content, beginMark)
	names, rest, _ := strings.Cut(rest, markEnd+d.newline)
	body, after, closed := strings.Cut(rest, endMark)
	d.before, d.after, d.agents, d.body = before, after, strings.Fields(names), strings.ReplaceAll(body, "\r\n", "\n")
	if begins != 1 || ends != 1 || !closed || len(d.agents) == 0 || strings.Contains(names, "\n") {
		return d, errors.New("its ownproof:begin and ownproof:end markers do not form one pair")
	}
	return d, nil
}

func (d document) String() string {
	if len(d.agents) == 0 {
		return d.before + d.after
	}
	block := beginMark + " " + strings.Join(d.agents, " ") + markEnd + "\n" + d.body + endMark
	return d.before + strings.ReplaceAll(block, "\n", d.newline) + d.after
}

// add puts body in the block, for agent among others. A new block goes at the end, which keeps
// the file's last line ending or lack of one, so that [document.remove] can restore every byte.
func (d *document) add(agent, body string, existed bool) {
	if len(d.agents) == 0 {
		gap := d.newline + d.newline
		switch {
		case len(d.before)+len(body) > codexLimit && !strings.HasPrefix(d.before, "---"):
			text := strings.TrimPrefix(d.before, byteOrderMark)
			d.before, d.after = strings.TrimSuffix(d.before, text), gap+text
		case strings.HasSuffix(d.before, d.newline):
			d.before, d.after = d.before+d.newline, d.newline
		case existed:
			d.before += gap
		default:
			d.after = d.newline
		}
	}
	d.body, d.agents = body, slices.Compact(slices.Sorted(slices.Values(append(d.agents, agent))))
}

const byteOrderMark = "\ufeff"

// remove drops agent from the block, and the block with the last agent.
func (d *document) remove(agent string) {
	if !slices.Contains(d.agents, agent) {
		return
	}
	if d.agents = slices.DeleteFunc(d.agents, func(a string) bool { return a == agent }); len(d.agents) > 0 {
		return
	}
	gap := d.newline + d.newline
	if d.after == "" {
		d.before = strings.TrimSuffix(d.before, gap)
		return
	}
	d.after = strings.TrimPrefix(d.after, d.newline)
	if strings.HasSuffix(d.before, gap) {
		d.before = strings.TrimSuffix(d.before, d.newline)
	} else if strings.TrimPrefix(d.before, byteOrderMark) == "" {
		d.after = strings.TrimPrefix(d.after, d.newline)
	}
}

// onlyOurs reports whether the file holds the block and nothing else but this front matter.
func (d document) onlyOurs(front string) bool {
	before := strings.TrimSpace(strings.ReplaceAll(d.before, "\r\n", "\n"))
	return len(d.agents) > 0 && before == strings.TrimSpace(front) && d.after == d.newline
}
