package patch

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
)

// judgeRemovedCheck notes a check that is gone from a function that stays.
func (rd *reader) judgeRemovedCheck(st statement, before, after map[*term]int) {
	if st.wording || !rd.file.New.Exists() {
		return
	}
	refuses, calls := refuses(rd.old.Outline, st.index), callsCheck(rd.old.Outline, st.index)
	if !refuses && !calls && !rd.old.Is(rd.old.Statements[st.index].First, " if elif elsif unless guard @ [ with synchronized ") || !rd.ownerStays(st.index) {
		return
	}
	_, function := rd.around(&rd.old, st)
	named := false
	for _, h := range st.hits {
		if after[h.term] >= before[h.term] || h.tier != strong && (h.tier != weak || !refuses && !calls) {
			continue
		}
		if named = true; !rd.seen[signalKey{h.term, 0}] {
			rd.seen[signalKey{h.term, 0}] = true
			rd.add(h.domain, weightHazard, st.line, true, fmt.Sprintf("removes a check about %s (%s)%s", h.domain.subject, h.term, inFunction(function)))
		}
	}
	if !named && (refuses || calls) && !rd.isReplaced(st.index) && !rd.seen[signalKey{}] {
		rd.seen[signalKey{}] = true
		rd.add(rd.domain(input), weightStrong, st.line, true, "removes a check"+inFunction(function))
	}
}

// ownerStays reports whether the function that statement i is in, or decorates, is still in the file.
func (rd *reader) ownerStays(i int) bool {
	o := rd.old.Outline
	for last := min(i+maxDepth, len(o.Statements)-1); i < last && o.Annotated(i+1) <= i; {
		i++
	}
	d := o.Statements[i].Definition
	if d == source.None {
		return true
	}
	if rd.names == nil {
		rd.names = rd.new.names()
	}
	return rd.names[o.Definitions[d].Name] > 0
}

// isReplaced reports whether code was written in the place of old statement i, or the same code elsewhere in the file.
func (rd *reader) isReplaced(i int) bool {
	h := rd.hunks[sort.Search(len(rd.hunks), func(k int) bool { return rd.hunks[k].OldEnd > i })]
	if rd.addedKeys == nil {
		rd.addedKeys = map[string]bool{}
		for _, s := range rd.new.changed {
			rd.addedKeys[rd.new.keys[s]] = true
		}
	}
	return h.NewEnd > h.NewStart || rd.addedKeys[rd.old.keys[i]]
}

// refuses reports whether statement i is a condition under which the code stops with an error.
func refuses(o *source.Outline, i int) bool {
	first, end := o.Span(i)
	if o.Is(first, " raise throw ") { // raise … unless …
		for t := first; t < min(end, first+maxContext); t = o.Skip(t) {
			if o.Is(t, " if unless ") {
				return true
			}
		}
	}
	if o.At(first) == "else" {
		first++
	}
	if !o.Is(first, " if elif elsif unless guard ") || o.Statements[i].BlockEnd-i > 5 || o.Is(first+1, " err ") && o.At(first+2) == "!=" {
		return false
	}
	for t := first; t < min(end, first+2*maxContext); t++ {
		if o.Is(t, " raise throw abort panic revert die bail Err Errorf 400 401 403 ") || o.At(t) == "errors" && o.At(t+2) == "New" ||
			o.At(t) == "return" && (o.At(t+1) == "-" || strings.HasPrefix(o.At(t+1), "Err")) {
			return true
		}
	}
	return false
}

// callsCheck reports whether statement i does nothing but call a function that checks.
func callsCheck(o *source.Outline, i int) bool {
	s := o.Statements[i]
	t := s.First
	if o.Is(t, " await @ try ") {
		t++
	} else if o.At(t) == "if" && o.At(t+1) == "err" && o.Is(t+2, " := = ") {
		t += 3
	}
	for t+2 < s.End && o.Is(t+1, " . :: -> ") {
		t += 2
	}
	if o.At(t) == "before_action" || o.At(t) == "require" {
		return o.At(t) != "require" || o.Language == source.Solidity
	}
	isCall := o.KindAt(t) == source.Word && (t+1 == s.End || o.Is(t+1, " ( ! ")) && (t > s.First || t+1 < s.End || o.Language == source.Ruby)
	return isCall && slices.ContainsFunc(lowerWords(o.At(t)), func(word string) bool {
		return slices.Contains([]string{"check", "verify", "validate", "require", "required", "authorize", "authenticate", "sanitize", "lock"}, word)
	})
}

// untrusted lists what requests and documents are made of, and the bounds that are put on them.
const untrusted = " header host hostname url uri scheme protocol origin port filename traversal cookie boundary chunk multipart" +
	" depth nesting recursion limit max maximum bytesize overflow " + wordControl + " " + wordParent + " "

// isBound reports whether statement i is a condition that compares something with a named maximum.
func isBound(o *source.Outline, i int) bool {
	s := o.Statements[i]
	if !o.Is(s.First, " if elif elsif unless ") {
		return false
	}
	for t := s.First; t < min(s.End, s.First+maxContext); t++ {
		if !o.Is(t, " > >= ") {
			continue
		}
		name := t + 1
		for o.Is(name+1, " . :: -> ") {
			name += 2
		}
		if words := lowerWords(o.At(name)); len(words) > 1 && (slices.Contains(words, "max") || slices.Contains(words, "limit")) {
			return true
		}
	}
	return false
}

// judgeAddedCheck notes a new or changed condition that refuses or bounds input, in a function that was there before.
func (rd *reader) judgeAddedCheck(st statement) {
	o := rd.new.Outline
	if st.wording || !rd.file.Old.Exists() || rd.role != source.RoleSource || !refuses(o, st.index) && !isBound(o, st.index) {
		return
	}
	s := o.Statements[st.index]
	if rd.oldNames == nil {
		rd.oldNames = rd.old.names()
	}
	if s.Definition == source.None || rd.oldNames[o.Definitions[s.Definition].Name] == 0 {
		return
	}
	function := o.Definitions[s.Definition].Name
	words := appendName(nil, function, word{})
	first, end := o.Span(st.index)
	for t := first; t < min(end, first+2*maxContext); t++ {
		words = appendToken(words, o, t)
	}
	for _, w := range words {
		if name := strings.TrimSuffix(w.text, "s"); name != "" && !w.inProse && strings.Contains(untrusted, " "+name+" ") {
			rd.add(rd.domain(input), weightStrong, st.line, false, "changes what is refused ("+strings.Trim(name, "«»")+")"+inFunction(function))
			return
		}
	}
}
