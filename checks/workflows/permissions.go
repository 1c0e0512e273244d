package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// grant is what a job's token may write.
type grant struct {
	place           // of the setting; line 0 if the repository's default applies
	all    bool     // write-all
	scopes []string // sorted
}

func (j *job) grant() grant {
	m := j.node.Member("permissions")
	if m.Value == nil {
		m = j.file.root.Member("permissions")
	}
	g := grant{place: place{j.file, m.Line}, all: m.Value.Text() == "write-all"}
	if m.Value.Kind() == doc.Null {
		g.line = 0
	}
	for _, scope := range m.Value.Unique() {
		if scope.Value.Text() == "write" {
			g.scopes = append(g.scopes, scope.Key)
		}
	}
	slices.Sort(g.scopes)
	return g
}

// allows counts the default as able to write, since writing it down is how a workflow is tightened.
func (g grant) allows(scope string) bool {
	return g.all || slices.Contains(g.scopes, scope) || g.line == 0 && scope != "id-token"
}

// permissions reports the write access that a job has and did not have.
func (c *checker) permissions() error {
	done := map[place]bool{}
	var gone []*job
	for _, old := range c.base.jobs {
		if len(old.triggers) > 0 && !slices.ContainsFunc(c.head.jobs, old.is) {
			gone = append(gone, old)
		}
	}
	for _, j := range c.head.jobs {
		now := j.grant()
		if len(j.triggers) == 0 || j.isGate() && !now.all {
			continue
		}
		earlier := c.earlier(j, gone)
		held := func(test func(grant) bool) bool {
			return slices.ContainsFunc(earlier, func(old *job) bool { return test(old.grant()) })
		}
		gained := slices.DeleteFunc(slices.Clone(now.scopes), func(scope string) bool {
			return held(func(g grant) bool { return g.allows(scope) })
		})
		f := fact{rule: &widerPermissions, place: now.place, key: j.id + " " + strings.Join(gained, " ")}
		switch {
		case now.all && !held(func(g grant) bool { return g.all }):
			f.message, f.serious = fmt.Sprintf("The token of job %q may now write everything.", j.id), true
		case now.line == 0 && len(earlier) > 0 && !held(func(g grant) bool { return g.line == 0 || g.all }) && !slices.Equal(j.triggers, []string{"workflow_call"}):
			f.place, f.key = j.place, j.id+" default"
			f.message = fmt.Sprintf("Job %q no longer limits its token, so the repository's default applies, which may be to write everything.", j.id)
		case len(gained) > 0 && !c.isScan():
			f.message = fmt.Sprintf("The token of job %q may now write %s.", j.id, strings.Join(gained, ", "))
			powerful := slices.ContainsFunc(gained, func(scope string) bool { return wordlist.Has("contents actions packages id-token deployments", scope) })
			f.line = cmp.Or(j.node.Get("permissions"), j.file.root.Get("permissions")).Member(gained[0]).Line
			f.serious = powerful && j.outsiderEvent() != ""
		default:
			continue
		}
		// Jobs that inherit the workflow's setting are one finding.
		if !done[f.place] {
			done[f.place] = true
			c.report(f)
		}
	}
	c.identityTokens()
	return nil
}

// identityTokens reports a GitLab job's ID token for an audience that no job had one for.
func (c *checker) identityTokens() {
	known := map[string]bool{}
	for i, j := range slices.Concat(c.base.jobs, c.head.jobs) {
		for _, token := range j.tokens.Value.Unique() {
			audience := strings.Join(token.Value.Get("aud").Strings(), ", ")
			if !known[audience] && i >= len(c.base.jobs) && !c.isScan() && !j.isGate() {
				message := fmt.Sprintf("Job %q may now prove its identity to %q.", j.id, audience)
				c.report(fact{&widerPermissions, place{j.tokens.file, token.Line}, "id token " + audience, message, false})
			}
			known[audience] = true
		}
	}
}

// earlier returns the base's job that j is, or else those that it may have been
// before a rename or a move. A new job that only inherits what its workflow
// already granted stands with the workflow's other jobs.
func (c *checker) earlier(j *job, gone []*job) []*job {
	var siblings []*job
	for _, old := range c.base.jobs {
		switch {
		case old.is(j):
			return []*job{old}
		case old.file.path == j.file.path && old.node.Get("permissions") == nil && j.node.Get("permissions") == nil:
			siblings = append(siblings, old)
		}
	}
	return append(siblings, gone...)
}

func (j *job) is(other *job) bool { return j.id == other.id && j.file.path == other.file.path }
