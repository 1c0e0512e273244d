package engine

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Where a repository keeps its rules.
const (
	RulesDir     = ".ownproof"
	GitleaksPath = ".gitleaks.toml"
)

var (
	rulesChanged = checks.Rule{
		ID: "OWNPROOF-GATE-001", Name: "rules-changed", Severity: checks.High,
		Summary: "The change edits the config, signers, policy or .gitleaks.toml.",
		Why:     "These files decide what later changes are held to. The edit takes effect only once it is merged.",
		Fix:     "Have a maintainer read the edit and approve it.",
		Before:  "git commit .ownproof/config.toml && git push",
		After:   "git commit .ownproof/config.toml && git push\nownproof approve --reason \"a second suite\" # a maintainer",
	}
	rulesBroken = checks.Rule{
		ID: "OWNPROOF-GATE-002", Name: "rules-invalid", Severity: checks.High,
		Summary: "The change leaves the config, signers or policy invalid.",
		Why:     "Once merged, no other change could be checked until this is mended.",
		Fix:     "Mend the file; `ownproof config validate` checks the work tree's copy.",
		Before:  "[ownership]\nmode = \"off\"",
		After:   "[ownership]\nmode = \"report_only\"",
	}
	pastLimit = checks.Rule{
		ID: "OWNPROOF-GATE-003", Name: "past-limit", Severity: checks.Medium,
		Summary: "A file is past a stated limit, and was not checked.",
		Why:     "What could not be checked is never a pass.",
		Fix:     "Leave the file out, store it with Git LFS, or have a maintainer approve it.",
		Before:  "git add model.bin # 2 GB",
		After:   "git lfs track model.bin && git add .gitattributes model.bin",
	}
	strangerSigned = checks.Rule{
		ID: "OWNPROOF-GATE-004", Name: "signer-not-enrolled", Severity: checks.Medium,
		Summary: "Needed evidence is validly signed, by a key that is not enrolled.",
		Why:     "Anyone can make a key, so this says nothing about who vouches.",
		Fix:     "Have a maintainer approve this change, or enrol the key with `ownproof signer add`.",
		Before:  "ownproof own && git push # with a new key",
		After:   "ownproof signer add # and have that merged first\nownproof own && git push",
	}
	unauthenticated = checks.Rule{
		ID: "OWNPROOF-GATE-005", Name: "unauthenticated-evidence", Severity: checks.Low,
		Summary: "Evidence was accepted from any key, because the default branch enrols none.",
		Why:     "Until the default branch has .ownproof/signers.toml, a signature does not say who vouches.",
		Fix:     "Merge the .ownproof folder that `ownproof init` wrote.",
		Before:  "ownproof init",
		After:   "ownproof init\ngit add .ownproof && git commit -m \"Adopt Ownproof\" # and merge it",
	}
)

func gateRules() []checks.Rule {
	return []checks.Rule{rulesChanged, rulesBroken, pastLimit, strangerSigned, unauthenticated}
}

// IsRulesFile reports whether path is read as part of a repository's rules, or
// takes the place of such a file on a disk that ignores case.
func IsRulesFile(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return strings.EqualFold(path, GitleaksPath) || strings.EqualFold(top, RulesDir)
}

// gateFindings reports edits to the rules themselves.
func gateFindings(change *checks.Change, rules *Rules) []checks.Finding {
	var findings []checks.Finding
	created := false
	for _, file := range change.Files {
		if !IsRulesFile(file.Path) {
			continue
		}
		identity := []string{string(file.Old.ID), string(file.New.ID), strconv.Itoa(int(file.New.Mode))}
		if err := rules.Proposed.Broken[file.Path]; err != nil {
			findings = append(findings, rulesBroken.Finding(file.Path, 0, strings.ReplaceAll(err.Error(), "\n", "; "), identity...))
		}
		f := rulesChanged.Finding(file.Path, 0, fmt.Sprintf("This change %s a file that sets the gate's rules.", verb(file)), identity...)
		f.Serious = rules.Adopted
		switch {
		case rules.Unguarded:
			continue
		case !rules.Adopted && created:
			continue
		case !rules.Adopted:
			created = true
			f.Message, f.Fix = "This change sets up the gate's rules, which apply once it is merged.", ""
			f.Why = "Until then the built-in defaults judge every change."
		}
		findings = append(findings, f)
	}
	return findings
}

func verb(file *checks.File) string {
	switch {
	case !file.Old.Exists():
		return "adds"
	case !file.New.Exists():
		return "deletes"
	}
	return "edits"
}

// limitFindings turns content that was too large to check into findings, bound to that content.
func limitFindings(change *checks.Change, skipped []checks.Skip) []checks.Finding {
	versions := map[string][]string{}
	for _, skip := range skipped {
		if skip.PastLimit {
			versions[skip.Path] = nil
		}
	}
	if len(versions) == 0 {
		return nil
	}
	note := func(files []*checks.File) {
		for _, file := range files {
			if seen, wanted := versions[file.Path]; wanted && file.New.Exists() && (len(seen) == 0 || seen[len(seen)-1] != string(file.New.ID)) {
				versions[file.Path] = append(seen, string(file.New.ID))
			}
		}
	}
	for _, commit := range change.Commits {
		note(commit.Files)
	}
	note(change.Files)
	var findings []checks.Finding
	for _, skip := range skipped {
		if skip.PastLimit {
			f := pastLimit.Finding(skip.Path, 0, "Past a limit: "+skip.Reason+".", versions[skip.Path]...)
			f.Serious = true
			findings = append(findings, f)
		}
	}
	return findings
}
