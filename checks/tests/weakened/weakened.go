// Package weakened finds changes that make a test suite easier to pass. A
// finding is Serious only in the plain case, where nothing in the change explains it.
package weakened

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// Check reports how change weakens tests, or the configuration that runs them.
func Check(change *checks.Change, settings source.Settings) (checks.Result, error) {
	c := &checker{change: change, settings: settings}
	c.baseFiles = sync.OnceValues(func() ([]checks.Entry, error) { return change.Base.List("") })
	var withTests, runners []*checks.File
	for _, f := range change.Files {
		role := settings.Role(f.Path)
		if role == source.RoleVendored || role == source.RoleGenerated || isFixture(f.Path) {
			continue
		}
		if holdsTests(f.Path, role, settings.Language(f.Path)) {
			withTests = append(withTests, f)
		}
		if configuresRunner(f.Path, role) {
			runners = append(runners, f)
		}
	}
	if err := c.checkTests(withTests); err != nil {
		return checks.Result{}, err
	}
	err := c.checkRunners(runners)
	return c.result, err
}

type checker struct {
	change   *checks.Change
	settings source.Settings
	result   checks.Result

	baseFiles func() ([]checks.Entry, error) // only for a new exclusion
}

// isFixture knows the folders whose tests are some other test's input.
func isFixture(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return folder == "testdata" || folder == "fixtures" || folder == "__fixtures__"
	})
}

func holdsTests(file string, role source.Role, language source.Language) bool {
	switch language {
	case source.Rust:
		return true
	case source.Go:
		return strings.HasSuffix(file, "_test.go")
	case source.Python, source.JavaScript, source.TypeScript, source.Java, source.Kotlin, source.Ruby, source.CSharp:
		return role == source.RoleTest
	}
	return false
}

// edits reads files side by side. One that is too large is listed as not checked, and reads as empty.
func (c *checker) edits(files []*checks.File, each func(i int, edit *checks.Edit)) error {
	tooLarge := make([]bool, len(files))
	err := checks.Each(len(files), func(i int) error {
		edit, err := files[i].Edit()
		if err == nil {
			tooLarge[i] = edit.TooLarge
			each(i, edit)
		}
		return err
	})
	for i, f := range files {
		if tooLarge[i] {
			reason := fmt.Sprintf("not checked for weakened tests: larger than the limit of %d MB", checks.MaxEditSize>>20)
			c.result.Skipped = append(c.result.Skipped, checks.Skip{Path: f.Path, Reason: reason, PastLimit: true})
		}
	}
	return err
}

func (c *checker) report(finding checks.Finding, serious bool) {
	if finding.Serious = serious; !serious {
		finding.Severity = checks.Low
	}
	c.result.Findings = append(c.result.Findings, finding)
}

// quote makes a name from the change fit in a message.
func quote(name string) string { return `"` + text.Clip(text.Visible(name), 80) + `"` }

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }
