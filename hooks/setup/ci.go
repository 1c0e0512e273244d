package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/forge/cisetup"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
)

// AddCI writes the jobs that run the server check. The repository supplies what the options leave out.
func (d *Done) AddCI(m *local.Machine, options cisetup.Options) error {
	root, err := m.Repo.Root()
	if err != nil {
		return err
	}
	target, err := m.NamedTarget(gate.Request{}, git.Commit{})
	if err != nil {
		return err
	}
	files, err := folder.Open(root)
	if err != nil {
		return err
	}
	rules, err := m.RulesIn(files)
	if err != nil {
		return err
	}
	current, _ := m.Repo.Branch()
	settings, _ := m.Repo.Config()
	options.Branch = cmp.Or(rules.Config.Target, target.DefaultBranch, current, "main")
	options.Owner = cmp.Or(options.Owner, cisetup.OwnerOf(settings.Value("remote."+cmp.Or(target.Remote, "origin")+".url")))
	options.Tests = rules.Tests.Require == tests.RequireCI
	result, err := cisetup.Install(root, options)
	if len(result.Written) > 0 {
		if len(d.Written) > 0 {
			d.Next = nil // one commit takes both
		}
		d.Written = append(d.Written, result.Written...)
		d.Next = slices.Concat([]string{"git add " + strings.Join(d.Written, " ") + ` && git commit -m "Adopt Ownproof"`}, d.Next)
	}
	d.Next = append(d.Next, result.Steps...)
	return err
}

func (d *doctor) ci(target gate.Target) {
	jobs, err := cisetup.Inspect(d.Repo.Tree(target.Tip.Tree))
	if d.failed("ci", err) {
		return
	}
	// Working alone, with hooks and no server, is a whole way to use Ownproof.
	if len(jobs) == 0 {
		d.ok("ci", "no job on %s runs the server check, so --no-verify skips every check; `ownproof init --ci github|gitlab` adds one", target.Name)
	}
	for _, job := range jobs {
		for _, gap := range job.Gaps {
			d.warn("ci", job.Path+": "+gap.Problem, gap.Fix)
		}
		if len(job.Gaps) == 0 {
			d.ok("ci", "%s runs the check, and code owners guard it; no file shows this last step: %s", job.Path, job.Remedy)
		}
	}
}
