// Package setup brings Ownproof into a repository, takes it out again, and says what is amiss in between.
package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/hooks/githook"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/testrun"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/safefile"
)

// Done is what [Init] did and found.
type Done struct {
	Hooks    githook.Installed `json:"hooks"`
	Written  []string          `json:"written"`
	Suites   []tests.Suite     `json:"suites"`
	Key      string            `json:"key"`
	Enrolled string            `json:"enrolled,omitempty"` // the name and role under which the key is
	Next     []string          `json:"next"`
}

// Init asks nothing, overwrites nothing, and can be repeated. The hooks fall back on binary when ownproof is not on PATH.
func Init(ctx context.Context, m *local.Machine, binary string) (*Done, error) {
	root, err := m.Repo.Root()
	if err != nil {
		return nil, err
	}
	files, err := folder.Open(root)
	if err != nil {
		return nil, err
	}
	// A branch from before the adoption must not start a second set of rules.
	target, err := m.Target(gate.Request{}, git.Commit{})
	if err != nil {
		return nil, err
	}
	holder := func(path string) (checks.Tree, error) {
		for _, tree := range []checks.Tree{files, m.Repo.Tree(target.Tip.Tree), m.Repo.Tree(target.Default.Tree)} {
			if e, err := tree.Find(path); err != nil || e.Exists() {
				return tree, err
			}
		}
		return nil, nil
	}
	done := &Done{Written: []string{}}
	if tree, err := holder(config.SignersPath); err != nil {
		return nil, err
	} else if err := done.enrol(m, root, tree); err != nil {
		return nil, err
	}
	if tree, err := holder(config.Path); err != nil {
		return nil, err
	} else if tree != nil {
		rules, err := m.RulesIn(tree)
		if err != nil {
			return nil, err
		}
		done.Suites = rules.Tests.Suites
	} else {
		files.SkipIgnored(ctx)
		if done.Suites, err = testrun.Detect(files); err != nil {
			return nil, err
		}
		if err := done.writeConfig(m, root); err != nil {
			return nil, err
		}
	}
	if done.Hooks, err = githook.Install(m.Repo, binary); err != nil {
		return nil, err
	}
	switch {
	case len(done.Written) > 0:
		add := "git add"
		if settings, _ := m.Repo.Config(); settings.Value("core.sparsecheckout") == "true" {
			add += " --sparse"
		}
		done.Next = []string{add + ` .ownproof && git commit -m "Adopt Ownproof"`, "ownproof check"}
	case done.Enrolled == "":
		done.Next = []string{"ownproof signer add"}
	default:
		done.Next = []string{"ownproof check"}
	}
	return done, nil
}

// Self describes this user as their git settings do.
func Self(repo *git.Repo) (config.Person, error) {
	settings, err := repo.Config()
	email := cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), settings.Value("user.email"))
	name := cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), settings.Value("user.name"), email, os.Getenv("USER"), os.Getenv("USERNAME"), "maintainer")
	return config.Person{Name: name, Email: email}, err
}

// enrol makes this user the maintainer, unless some tree already has signers.
func (d *Done) enrol(m *local.Machine, root string, holder checks.Tree) error {
	signer, err := m.Signer()
	if err != nil {
		return err
	}
	identity := signer.Identity()
	d.Key = identity.String()
	if holder != nil {
		signers, err := gate.SignersIn(holder)
		if err == nil && signers.Holder(identity) != nil {
			person := signers.Holder(identity)
			d.Enrolled = fmt.Sprintf("%s (%s)", person.Name, person.Role)
		}
		return err
	}
	person, err := Self(m.Repo)
	if err != nil {
		return err
	}
	if person.Role = checks.Maintainer; identity.PublicKey != "" {
		person.Keys = []string{identity.PublicKey}
	}
	d.Enrolled = fmt.Sprintf("%s (%s)", person.Name, person.Role)
	data, err := (&config.Signers{Header: config.Header{Version: config.Format}, People: []config.Person{person}}).Marshal()
	if err != nil {
		return err
	}
	return d.create(m, root, config.SignersPath, data)
}

func (d *Done) writeConfig(m *local.Machine, root string) error {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // it cannot fail
	text := fmt.Sprintf(`# Ownproof reads this file from the branch being merged into, never from the change.
# "ownproof config show" lists every setting.
version = %d
repository = %q # a random id that evidence names; forks share it
`, config.Format, hex.EncodeToString(id))
	for _, suite := range d.Suites {
		table, err := suiteTable(suite)
		if err != nil {
			return err
		}
		text += "\n[[tests.suites]]\n" + table
	}
	if len(d.Suites) == 0 {
		text += "\n# [[tests.suites]]\n# name = \"unit\"\n# command = \"make test\"\n"
	}
	return d.create(m, root, config.Path, []byte(text))
}

// suiteTable writes a script of several lines as a literal string, which the encoder cannot, so that it needs no escapes.
func suiteTable(suite tests.Suite) (string, error) {
	var scripts []string
	for i, field := range []*string{&suite.Command, &suite.Prove} {
		if strings.Contains(*field, "\n") {
			standIn := fmt.Sprintf("<script %d>", i)
			scripts, *field = append(scripts, "= '"+standIn+"'", "= '''\n"+*field+"\n'''"), standIn
		}
	}
	table, err := toml.Marshal(suite)
	return strings.NewReplacer(scripts...).Replace(string(table)), err
}

// create writes one of the repository's files, and remembers its digest so that [Uninstall] can tell it is untouched.
func (d *Done) create(m *local.Machine, root, path string, data []byte) error {
	d.Written = append(d.Written, path)
	if err := safefile.Write(createdMark(m.StateDir, path), []byte(checks.Sum(string(data))), 0o644); err != nil {
		return err
	}
	return config.WriteFile(root, path, data)
}

func createdMark(stateDir, path string) string {
	return filepath.Join(stateDir, "created-"+filepath.Base(path))
}

// Undone is what [Uninstall] removed, and what it left because it may hold someone's work.
type Undone struct {
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
}

// Uninstall removes the hooks, and the files that [Init] wrote if they were neither edited nor added to git.
func Uninstall(ctx context.Context, dir string) (*Undone, error) {
	repo := git.Open(ctx, dir)
	defer repo.Close()
	if err := githook.Uninstall(repo); err != nil {
		return nil, err
	}
	layout, _ := repo.Layout()
	tracked, err := repo.Run("-C", layout.Root, "ls-files", "-z", "--", engine.RulesDir)
	if err != nil {
		return nil, err
	}
	undone := &Undone{Removed: []string{}, Kept: []string{}}
	for _, path := range []string{config.Path, config.SignersPath} {
		mark := createdMark(layout.StateDir(), path)
		digest, _ := os.ReadFile(mark)
		data, err := config.ReadFile(layout.Root, path)
		if data != nil && string(digest) == string(checks.Sum(string(data))) && !strings.Contains(string(tracked), path+"\x00") {
			err = os.Remove(filepath.Join(layout.Root, path))
			undone.Removed = append(undone.Removed, path)
		}
		if err != nil {
			return nil, err
		}
		_ = os.Remove(mark)
	}
	_ = os.RemoveAll(filepath.Join(layout.StateDir(), local.SentDir))
	// Each folder goes only if it is empty.
	for _, dir := range []string{filepath.Join(layout.Root, engine.RulesDir), layout.StateDir()} {
		if err := os.Remove(dir); err != nil && !errors.Is(err, os.ErrNotExist) {
			undone.Kept = append(undone.Kept, dir)
		}
	}
	return undone, nil
}
