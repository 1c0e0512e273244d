package component

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// version is the shape that SemVer, PEP 440 and RubyGems versions share.
type version struct {
	release []int    // 1.2.3, as many numbers as were written
	suffix  []string // "rc", "1"
	wild    bool     // it ended in "*" or "x"
}

func parseVersion(s string) (v version, ok bool) {
	s = strings.ToLower(beforeAny(strings.TrimLeft(s, "vV"), "+"))
	for s != "" {
		if strings.Trim(s, "x*.") == "" {
			v.wild = true
			return v, true
		}
		rest := strings.TrimLeft(s, "0123456789")
		n, err := strconv.Atoi(s[:len(s)-len(rest)])
		if err != nil {
			break
		}
		v.release = append(v.release, n)
		var more bool
		if s, more = strings.CutPrefix(rest, "."); !more {
			break
		}
	}
	for s = strings.TrimLeft(s, "-._"); s != ""; s = strings.TrimLeft(s, "-._") {
		end := len(s) - len(strings.TrimLeft(s, "0123456789"))
		if end == 0 {
			end = len(beforeAny(s, "0123456789-._"))
		}
		v.suffix, s = append(v.suffix, s[:end]), s[end:]
	}
	return v, len(v.release) > 0
}

func (v version) number(i int) int {
	if i < len(v.release) {
		return v.release[i]
	}
	return 0
}

// compareFirst orders v and w by their first n numbers.
func (v version) compareFirst(n int, w version) int {
	for i := range n {
		if c := cmp.Compare(v.number(i), w.number(i)); c != 0 {
			return c
		}
	}
	return 0
}

// stage orders development builds, pre-releases, the release and post-releases.
func (v version) stage() int {
	switch {
	case len(v.suffix) == 0:
		return 0
	case v.suffix[0] == "post":
		return 1
	case v.suffix[0] == "dev":
		return -2
	}
	return -1
}

func (v version) compare(w version) int {
	return cmp.Or(v.compareFirst(max(len(v.release), len(w.release)), w), cmp.Compare(v.stage(), w.stage()),
		slices.CompareFunc(v.suffix, w.suffix, func(a, b string) int {
			if isNumber(a) && isNumber(b) && len(a) != len(b) {
				return cmp.Compare(len(a), len(b))
			}
			return strings.Compare(a, b)
		}))
}

const operators = "^~<>=! "

// Compare orders two versions, or two ranges by their first version.
// It reports false if either has no order, as a branch or a commit has none.
func Compare(a, b string) (order int, ok bool) {
	first := func(s string) (version, bool) {
		s = beforeAny(strings.TrimLeft(s, operators), ", |#")
		v, ok := parseVersion(s)
		return v, ok && (!IsHex(s, 7) || isNumber(s))
	}
	v, vOK := first(a)
	w, wOK := first(b)
	return v.compare(w), vOK && wOK
}

// ExactVersion returns the one version that a range admits, or "".
func ExactVersion(ecosystem Ecosystem, spec string) string {
	bare := strings.TrimLeft(spec, "= ")
	v, ok := parseVersion(bare)
	switch {
	case !ok, v.wild, strings.ContainsAny(bare, "<>,| "):
		return ""
	case ecosystem == Cargo && bare == spec, (ecosystem == NPM || ecosystem == Cargo) && len(v.release) < 3:
		return ""
	}
	return bare
}

// Satisfies reports whether a version is in a range, in the ecosystem's syntax.
// It errs towards yes: a range that it cannot read, such as a tag, admits anything.
func Satisfies(ecosystem Ecosystem, exact, spec string) bool {
	v, ok := parseVersion(exact)
	if !ok || strings.Contains(exact, "!") {
		return true
	}
	for alternative := range strings.SplitSeq(strings.ReplaceAll(spec, "||", "|"), "|") {
		if low, high, found := strings.Cut(alternative, " - "); found {
			alternative = ">=" + low + " <=" + high
		}
		if v.meetsAll(ecosystem, alternative) {
			return true
		}
	}
	return false
}

func (v version) meetsAll(ecosystem Ecosystem, terms string) bool {
	for terms = strings.Trim(terms, ", "); terms != ""; terms = strings.TrimLeft(terms, ", ") {
		rest := strings.TrimLeft(terms, operators)
		operator, operand := strings.TrimSpace(terms[:len(terms)-len(rest)]), beforeAny(rest, ", ")
		terms = rest[len(operand):]
		if bound, ok := parseVersion(operand); ok && !strings.Contains(operand, "!") && !v.meets(ecosystem, operator, bound) {
			return false
		}
	}
	return true
}

func (v version) meets(ecosystem Ecosystem, operator string, bound version) bool {
	written, order := len(bound.release), v.compare(bound)
	// In SemVer ranges "1.2" stands for all of 1.2.x; in PEP 440 and RubyGems it is 1.2.0.
	if semver := ecosystem == NPM || ecosystem == Cargo; bound.wild || semver && written < 3 {
		order = v.compareFirst(written, bound)
	}
	if operator == "" && ecosystem == Cargo && !bound.wild {
		operator = "^"
	} else if operator == "~>" && ecosystem == NPM {
		operator = "~"
	}
	keeps := func(n int) bool { return order >= 0 && v.compareFirst(min(n, written), bound) == 0 }
	switch operator {
	case "", "=", "==", "===":
		return order == 0
	case "!=":
		return order != 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case "~":
		return keeps(2)
	case "~>", "~=":
		return keeps(max(written-1, 1))
	case "^":
		if i := slices.IndexFunc(bound.release, func(n int) bool { return n != 0 }); i >= 0 {
			return keeps(i + 1)
		}
		return keeps(written)
	}
	return true
}
