package weakened

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

func (c *checker) checkTests(files []*checks.File) error {
	olds, news := make([][]*test, len(files)), make([][]*test, len(files))
	err := c.edits(files, func(i int, edit *checks.Edit) {
		olds[i], news[i] = readVersions(files[i], c.settings.Language(files[i].Path), edit)
	})
	if err != nil {
		return err
	}
	before, after := slices.Concat(olds...), slices.Concat(news...)
	pair(before, after)
	c.checkMarks(after)
	c.checkCollected(after)
	rest := &context{checker: c, after: after, holds: map[*checks.File]bool{}, loses: map[*checks.File]bool{}}
	for i, f := range files {
		rest.holds[f], rest.loses[f] = len(olds[i]) > 1 || len(news[i]) > 1, len(unpaired(olds[i])) > 0
	}
	for _, t := range after {
		if !t.Group && (t.other == nil || t.other.code != t.code) {
			c.checkAssertions(t, rest)
		}
	}
	c.checkDeleted(unpaired(before), rest)
	return rest.err
}

func (t *test) title() string {
	switch {
	case t.parent == nil:
		return "Every test in the file"
	case t.Group:
		return "The group " + quote(t.Name)
	}
	return "The test " + quote(t.Name)
}

// checkMarks reports each skip, focus and expected failure where it is written, if it newly applies to a test.
func (c *checker) checkMarks(after []*test) {
	inherited := func(t *test) (all []mark) {
		for ; t != nil; t = t.parent {
			all = append(all, t.marks()...)
		}
		return all
	}
	var fresh []mark
	disables := map[mark]bool{} // whether the mark is new to a test that ran before
	for _, t := range after {
		if t.Group {
			continue
		}
		had := inherited(t.other)
		for _, m := range inherited(t) {
			covers := func(old mark) bool { return old.rule == m.rule && (!old.conditional || m.conditional) }
			if slices.ContainsFunc(had, covers) || t.other == nil && m.on != t && slices.ContainsFunc(inherited(m.on.other), covers) {
				continue
			}
			if _, listed := disables[m]; !listed {
				fresh = append(fresh, m)
			}
			disables[m] = disables[m] || t.other != nil
		}
	}
	for _, m := range fresh {
		if m.conditional && !disables[m] {
			continue // a new test may well not apply everywhere
		}
		message := m.on.title() + " is " + m.verb()
		if m.conditional {
			message += " under a new condition"
		}
		finding := m.rule.Finding(m.on.file.Path, m.line, message+".", m.on.key, strconv.FormatBool(m.conditional))
		c.report(finding, m.rule == &testFocused || disables[m] && !m.conditional)
	}
}

func (c *checker) checkAssertions(t *test, rest *context) {
	now := t.assertions()
	var was assertions
	if t.other != nil {
		was = t.other.assertions()
	}
	lost := len(was.real) - len(now.real)
	if len(now.trivial) > len(was.trivial) {
		if lost > 0 || len(now.real) == 0 {
			message := t.title() + " has an assertion that cannot fail."
			c.report(trivialAssertion.Finding(t.file.Path, now.trivial[len(now.trivial)-1], message, t.key, t.code), lost > 0)
		}
		return
	}
	if lost >= 0 && len(now.loose) > len(was.loose) && !rest.tookOver(was.without(now)) && !rest.removesSubjectOf(t.other) {
		message := t.title() + " now accepts almost any result."
		c.report(trivialAssertion.Finding(t.file.Path, now.loose[len(now.loose)-1], message, t.key, t.code), false)
		return
	}
	if lost <= 0 || t.callsMoreThan(t.other) || rest.tookOver(was.without(now)) {
		return
	}
	if len(now.real) == 0 {
		c.report(assertionsRemoved.Finding(t.file.Path, t.Test.Line, t.title()+" no longer asserts anything.", t.key, t.other.code, t.code), true)
	} else if t.words().countIn(t.other.words()) == len(t.words()) && !rest.removesSubjectOf(t.other) {
		message := fmt.Sprintf("%s loses %d of its %d assertions.", t.title(), lost, len(was.real))
		c.report(assertionsRemoved.Finding(t.file.Path, t.Test.Line, message, t.key, t.other.code, t.code), false)
	}
}

// checkDeleted gives one finding for each file that lost tests without cause.
func (c *checker) checkDeleted(deleted []*test, rest *context) {
	for _, all := range byFile(deleted) {
		file := all[0].file
		lost := slices.DeleteFunc(slices.Clone(all), func(t *test) bool {
			return t.neverRan() || t.isPlaceholder() || rest.removesSubjectOf(t) || rest.rewrites(t) || rest.repeats(t)
		})
		// A file that is deleted goes as one: where most of it is explained, so is the rest.
		if len(lost) == 0 || !file.New.Exists() && 2*len(lost) < len(all) {
			continue
		}
		var identity []string
		for _, t := range lost {
			identity = append(identity, t.key, t.code)
		}
		message := lost[0].title() + " is gone, but the code it tested stays."
		if len(lost) > 1 {
			message = fmt.Sprintf("%s and %s are gone, but the code they tested stays.", lost[0].title(), text.Count(len(lost)-1, "other"))
		}
		c.report(testDeleted.Finding(file.Path, 0, message, identity...), !rest.mayExplain(lost))
	}
}
