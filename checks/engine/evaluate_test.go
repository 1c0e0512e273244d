package engine_test

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
	"github.com/ownproof/ownproof/checks/secrets"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRemovingEvidenceNeverImprovesAVerdict(t *testing.T) {
	change := checkstest.Change(
		checkstest.Tree{ownershiptest.Path: ownershiptest.Before, "b/" + ownershiptest.Path: ownershiptest.Before},
		checkstest.Tree{ownershiptest.Path: ownershiptest.After, "b/" + ownershiptest.Path: ownershiptest.After, ".ownproof/config.toml": ""})
	change.Commits = []checks.Commit{{ID: "1"}}
	rules := &engine.Rules{
		Settings: engine.DefaultSettings(), Scanner: must(secrets.New(secrets.DefaultSettings(), nil)),
		Digest: func() checks.Digest { return "" }, Adopted: true, Maintainers: 2,
	}
	analysis := must(engine.Analyse(change, rules))
	bare := must(engine.Evaluate(change, rules, checks.Evidence{}))

	record := func(method checks.OwnershipMethod, file int) checks.Claims {
		return checks.Claims{Ownership: []checks.OwnershipRecord{{Method: method, Attempts: 1, Files: []checks.Digest{must(change.Files[file].Digest())}}}}
	}
	claims := []checks.Claims{record(checks.ByQuiz, 1), record(checks.ByQuiz, 2), record(checks.ByStatement, 1), record(checks.ByStatement, 2)}
	// An approval for each finding that any of these can lead to.
	stranger := checks.Signer{Name: "eve", Standing: checks.Stranger}
	seen := slices.Concat(bare.Findings, must(analysis.Judge(checks.Evidence{Testimony: []checks.Testimony{
		{Signer: stranger, Claims: claims[0]}, {Signer: stranger, Claims: claims[3]},
	}})).Findings)
	signers := []checks.Signer{stranger, {Name: "ann", Standing: checks.Enrolled, Role: checks.Maintainer, Author: true}, {Name: "cy", Standing: checks.Enrolled, Role: checks.Contributor}}
	var all []checks.Testimony
	for _, signer := range signers {
		for _, c := range claims {
			all = append(all, checks.Testimony{Signer: signer, Claims: c})
		}
	}
	for _, signer := range append(signers, checks.Signer{Name: "bo", Standing: checks.Enrolled, Role: checks.Maintainer}) {
		for _, f := range seen {
			named := []checks.Fingerprint{f.Fingerprint}
			all = append(all, checks.Testimony{Signer: signer, Claims: checks.Claims{Approvals: []checks.Approval{{Fingerprints: named, Waives: named}}}})
		}
	}

	reached := map[checks.Verdict]bool{}
	checkstest.Property(t, func(t *rapid.T) {
		testimony := slices.Clone(rapid.Permutation(all).Draw(t, "order")[:rapid.IntRange(1, len(all)).Draw(t, "n")])
		report := must(analysis.Judge(checks.Evidence{Testimony: testimony}))
		reached[report.Verdict] = true
		if report.EvaluationDigest != bare.EvaluationDigest {
			t.Fatal("evidence changed the evaluation digest")
		}
		for i := range testimony {
			if less := must(analysis.Judge(checks.Evidence{Testimony: slices.Delete(slices.Clone(testimony), i, i+1)})); !less.Verdict.AtLeast(report.Verdict) {
				t.Fatalf("without %+v the verdict goes from %s to %s", testimony[i], report.Verdict, less.Verdict)
			}
		}
	})
	if len(reached) < 3 {
		t.Errorf("only %v came up", reached)
	}
}

func TestEveryRuleIsDocumentedOnce(t *testing.T) {
	id := regexp.MustCompile(`^OWNPROOF-(SECRET-[a-z0-9.-]+|(SCAN|DRIFT|FLOW|SUPPLY|TEST|OWN|GATE)-\d{3})$`)
	seen := map[string]bool{}
	for _, rule := range engine.Catalogue() {
		if !id.MatchString(string(rule.ID)) || seen[string(rule.ID)] || seen[rule.Name] || rule.Severity.Rank() < 0 ||
			slices.Contains([]string{rule.Name, rule.Summary, rule.Why, rule.Fix}, "") {
			t.Errorf("%+v", rule)
		}
		seen[string(rule.ID)], seen[rule.Name] = true, true
	}
}
