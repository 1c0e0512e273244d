package testrun

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/results"
)

// ProofStatus is what one test shows about a change.
type ProofStatus string

// The statuses.
const (
	Proves       ProofStatus = "proves"         // it fails without the change and passes with it
	PassesOnBoth ProofStatus = "passes_on_both" // it proves nothing about the change
	FailsNow     ProofStatus = "fails"          // it fails with the change
	Inconclusive ProofStatus = "inconclusive"
)

// Proof is what one test shows.
type Proof struct {
	Suite  string      `json:"suite"`
	Name   string      `json:"name"`
	Path   string      `json:"path,omitempty"`
	Line   int         `json:"line,omitempty"`
	Status ProofStatus `json:"status"`
	Reason string      `json:"reason"`
}

// trial is a run in a copy of the work tree.
type trial struct {
	Result
	cases   []results.Case
	missing string // a line of its output that tells of a missing dependency
}

// Prove runs the suite in two temporary copies of the work tree, one with the
// base's source, and tells what each new or changed test shows. It runs nothing
// if the change has no test. Announce is called before each run.
func (w *Workspace) Prove(ctx context.Context, suite tests.Suite, announce func(side string)) ([]Proof, error) {
	scope, change := w.Settings.Scope(suite), w.Change()
	changed, err := changedTests(change, scope)
	if err != nil {
		return nil, err
	}
	var reverted []*checks.File
	helpersChanged := false
	for _, f := range change.Files {
		if uncommitted := w.now.uncommitted.File(f.Path); uncommitted != nil && w.outputs[outputKey(f.New)] {
			continue
		} else if !staysForProof(scope, f) {
			reverted = append(reverted, f)
		} else if scope.Role(f.Path) == source.RoleTest && scope.Binds(f.Path) && f.New.Exists() {
			helpersChanged = true
		}
	}
	if len(changed) == 0 && !helpersChanged {
		return nil, nil
	}
	j := job{suite: suite, line: suite.Command, confine: w.Confine}
	if files := testFiles(suite, changed); suite.Prove != "" && len(files) > 0 {
		j.line, j.args = suite.Prove, files
	}
	announce("with the change")
	with, err := w.try(ctx, j, nil)
	if err != nil {
		return nil, err
	}
	announce("without the change")
	without, err := w.try(ctx, j, reverted)
	if err != nil {
		return nil, err
	}
	proofs := compare(changed, with, without, len(suite.Reports) > 0)
	for i := range proofs {
		proofs[i].Suite = suite.Name
	}
	return proofs, nil
}

// staysForProof reports whether f is kept when the source goes back: the tests, and what they need to run.
func staysForProof(scope tests.Scope, f *checks.File) bool {
	switch scope.Role(f.Path) {
	case source.RoleTest, source.RoleManifest, source.RoleLockfile, source.RoleVendored:
		return true
	case source.RoleConfig:
		return scope.IsProgram(f.Path) || source.Match(scope.RunnerFiles, f.Path)
	default:
		return source.Match(scope.RunnerFiles, f.Path) || f.New.Mode == checks.ModeSubmodule
	}
}

// testFiles lists the tests' files from the suite's folder.
func testFiles(suite tests.Suite, changed []changedTest) []string {
	var files []string
	for _, t := range changed {
		if file, inside := relative(suite.Folder(), t.file); inside {
			files = append(files, "./"+file)
		}
	}
	return slices.Compact(files)
}

func (w *Workspace) try(ctx context.Context, j job, reverted []*checks.File) (t trial, err error) {
	dir, err := tempFolder()
	if err != nil {
		return t, err
	}
	defer removeFolder(dir)
	j.root, j.out = filepath.Join(dir, "copy", filepath.Base(w.layout.Root)), filepath.Join(dir, "out")
	for _, folder := range []string{j.root, j.out} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return t, err
		}
	}
	if err := w.copyTo(j.root, w.Settings.Scope(j.suite), reverted); err != nil {
		return t, fmt.Errorf("copying the work tree: %w", err)
	}
	var stdout, stderr tail
	j.env, j.stdout, j.stderr = copyEnv(w.Env, j.dir()), io.MultiWriter(&stdout, w.Stdout), io.MultiWriter(&stderr, w.Stderr)
	if err := os.MkdirAll(j.dir(), 0o700); err != nil { // the base may lack the suite's folder
		return t, err
	}
	ran, err := j.run(ctx)
	if err != nil {
		return t, err
	}
	t.Receipt.ExitCode = ran.exitCode
	ran.judge(&t.Result, func(c results.Case) { t.cases = append(t.cases, c) })
	t.missing = missingDependency(string(stderr) + "\n" + string(stdout))
	return t, nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 64 << 10
	if *t = append(*t, p...); len(*t) > 2*kept {
		*t = slices.Clone((*t)[len(*t)-kept:])
	}
	return len(p), nil
}

// missingDependency returns the line of a failure's text that says something is not installed, or "".
func missingDependency(text string) string {
	for line := range strings.Lines(text) {
		for _, sign := range []string{
			"No module named", "Cannot find module", "Cannot find package", "Failed to resolve import", "no required module provides",
			"missing go.sum entry", "ClassNotFoundException", "NoClassDefFoundError", "cannot load such file", "Could not load file or assembly",
			"Could not resolve dependencies", "no matching package named", "command not found", "executable file not found", "error while loading shared",
		} {
			if at := strings.Index(line, sign); at >= 0 {
				return strings.TrimSpace(line[at:min(len(line), at+120)])
			}
		}
	}
	return ""
}
