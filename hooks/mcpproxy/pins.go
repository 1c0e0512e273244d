package mcpproxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/store"
)

// KindPins is the kind of the events that hold a server's pins. The newest for a server and part is its state.
const KindPins store.Kind = "mcp_pins"

const pinsFormat = 1

// part is what a server tells the model about itself in one answer.
type part string

const (
	instructionsPart part = "instructions"
	toolsPart        part = "tools"
)

// definition is one tool, or the instructions.
type definition struct {
	Digest checks.Digest   `json:"digest"`
	Value  json.RawMessage `json:"value"` // without secrets
}

type definitions map[string]definition

func define(raw json.RawMessage) definition {
	raw = canonical(raw)
	return definition{checks.Sum("mcp definition", string(raw)), new(redactor).json(raw)}
}

func (d definitions) same(other definitions) bool {
	return maps.EqualFunc(d, other, func(a, b definition) bool { return a.Digest == b.Digest })
}

// pins is the body of a [KindPins] event.
type pins struct {
	Format  int         `json:"format"`
	Server  string      `json:"server"`
	Part    part        `json:"part"`
	Pinned  definitions `json:"pinned"`
	Offered definitions `json:"offered,omitzero"` // what the server last said, if that differs
}

// loadPins gives pins with nothing pinned for a server that is new.
func loadPins(tx *store.Tx, server string, part part) (found pins, err error) {
	found = pins{Format: pinsFormat, Server: server, Part: part}
	walkErr := tx.Walk(KindPins, func(e store.Event) bool {
		var p pins
		if p, err = store.Body[pins](e); err == nil && p.Format != pinsFormat {
			err = checks.Failf(checks.Error, "upgrade Ownproof", "the MCP pins in event %d have format %d", e.Seq, p.Format)
		}
		if err == nil && (p.Server != server || p.Part != part) {
			return true
		}
		found = p
		return false
	})
	if walkErr != nil {
		return found, walkErr
	}
	return found, err
}

func (p pins) save(tx *store.Tx, what string) error {
	_, err := tx.Append(store.Entry{Kind: KindPins, Summary: fmt.Sprintf("the %s of the MCP server %s %s", p.Part, p.Server, what), Body: p})
	return err
}

// compare returns what is pinned. The first offer is; a later one that differs is recorded and shown.
func (p *Proxy) compare(part part, offered definitions) (definitions, error) {
	var state pins
	err := p.Broker.Ledger.Update(func(tx *store.Tx) (err error) {
		switch state, err = loadPins(tx, p.Name, part); {
		case err != nil:
			return err
		case state.Pinned == nil && len(offered) > 0:
			state.Pinned = offered
			return state.save(tx, "were pinned on first use")
		case offered.same(state.Pinned) && state.Offered != nil:
			state.Offered = nil
			return state.save(tx, "are the pinned ones again")
		case offered.same(state.Pinned), state.Offered != nil && offered.same(state.Offered):
			return nil
		}
		state.Offered = offered
		return state.save(tx, "changed, and are held")
	})
	if err != nil {
		return nil, fmt.Errorf("the server's %s could not be compared with their pins: %w", part, err)
	}
	if state.Offered != nil {
		p.showDrift(state)
	}
	return state.Pinned, nil
}

// showDrift logs each drift once.
func (p *Proxy) showDrift(state pins) {
	p.logging.Lock()
	defer p.logging.Unlock()
	if shown, found := p.shown[state.Part]; found && shown.same(state.Offered) {
		return
	}
	if p.shown == nil {
		p.shown = map[part]definitions{}
	}
	p.shown[state.Part] = state.Offered
	p.Log.Linef("ownproof: %s: its %s differ from the pins; %s", p.Name, state.Part, p.acceptHint())
	Drift{Changes: state.changes()}.Print(p.Log)
}

// Drift is how a server differs from its pins.
type Drift struct {
	Server  string   `json:"server"`
	Changes []Change `json:"changes"`
	seen    []pins
}

// Change is one definition that differs.
type Change struct {
	What string   `json:"what"` // such as `changed tool "read"`
	Diff []string `json:"diff"` // each line starts with "-", "+" or " "
}

// PendingDrift returns what a proxy last saw differ on the named server.
func PendingDrift(ledger *store.Ledger, server string) (Drift, error) {
	drift, known := Drift{Server: server, Changes: []Change{}}, false
	err := ledger.View(func(tx *store.Tx) error {
		for _, part := range []part{instructionsPart, toolsPart} {
			state, err := loadPins(tx, server, part)
			if err != nil {
				return err
			}
			if known = known || state.Pinned != nil; state.Offered != nil {
				drift.Changes, drift.seen = append(drift.Changes, state.changes()...), append(drift.seen, state)
			}
		}
		return nil
	})
	if err == nil && !known {
		err = checks.Failf(checks.Invalid, "run this in the folder where the proxy runs, with the name that it printed", "no MCP server named %q has pins here", server)
	}
	return drift, err
}

// Accept pins exactly the definitions that d shows. The caller has made sure that a person agrees.
func (d Drift) Accept(ledger *store.Ledger) error {
	return ledger.Update(func(tx *store.Tx) error {
		for _, state := range d.seen {
			state.Pinned, state.Offered = state.Offered, nil
			if err := state.save(tx, "were accepted by a person"); err != nil {
				return err
			}
		}
		return nil
	})
}

// Print writes the changes as a diff, with hidden characters made visible.
func (d Drift) Print(p *render.Printer) {
	for _, change := range d.Changes {
		p.Linef("%s", render.Bold(change.What))
		for _, line := range change.Diff {
			switch line[0] {
			case '+':
				p.Linef("  %s", render.Green(line))
			case '-':
				p.Linef("  %s", render.Red(line))
			default:
				p.Linef("  %s", render.Dim(line))
			}
		}
	}
}

func (p pins) changes() []Change {
	all := maps.Clone(p.Pinned)
	maps.Copy(all, p.Offered)
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(all)) {
		before, after := p.Pinned[name], p.Offered[name]
		what := "changed"
		switch {
		case before.Digest == after.Digest:
			continue
		case before.Digest == "":
			what = "new"
		case after.Digest == "":
			what = "removed"
		}
		if p.Part == toolsPart {
			what += " tool " + text.Visible(name)
		} else {
			what += " instructions"
		}
		changes = append(changes, Change{what, diffLines(before.lines(), after.lines())})
	}
	return changes
}

// lines spells a definition so that a changed sentence of a long text is a changed line.
func (d definition) lines() string {
	var indented bytes.Buffer
	if json.Indent(&indented, encode(decode(d.Value)), "", "  ") != nil || d.Digest == "" {
		return ""
	}
	return strings.ReplaceAll(indented.String(), `\n`, "\\n\n") + "\n"
}

func diffLines(before, after string) []string {
	edit := checks.Diff(before, after)
	var lines []string
	add := func(mark string, texts []string) {
		for _, line := range texts {
			lines = append(lines, mark+strings.TrimSuffix(line, "\n"))
		}
	}
	for _, h := range edit.Hunks {
		add(" ", edit.Old[max(h.OldStart-1, 0):h.OldStart])
		add("-", edit.Old[h.OldStart:h.OldEnd])
		add("+", edit.New[h.NewStart:h.NewEnd])
	}
	return lines
}
