package ownership_test

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/ownership"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var twoFiles = checkstest.Change(checkstest.Tree{}, checkstest.Tree{"a.go": "a\n", "b.go": "b\n", "README.md": "c\n"})

func riskOf(level checks.Severity, paths ...string) checks.Risk {
	risk := checks.Risk{Level: level}
	for _, path := range paths {
		risk.Files = append(risk.Files, checks.FileRisk{Path: path})
	}
	return risk
}

func digests(paths ...string) (files []checks.Digest) {
	for _, path := range paths {
		files = append(files, must(twoFiles.File(path).Digest()))
	}
	return files
}

func testify(name string, method checks.OwnershipMethod, attested bool, paths ...string) checks.Testimony {
	record := checks.OwnershipRecord{Method: method, Files: digests(paths...), Attempts: 2}
	t := checks.Testimony{Signer: checks.Signer{Name: name}, Claims: checks.Claims{Ownership: []checks.OwnershipRecord{record}}}
	if attested {
		t.Attested = []checks.Digest{record.Digest()}
	}
	return t
}

func TestJudge(t *testing.T) {
	high := riskOf(checks.High, "a.go", "b.go")
	quiz := func(name string, paths ...string) checks.Testimony {
		return testify(name, checks.ByQuiz, false, paths...)
	}
	demand := func(s *ownership.Settings) { s.AttestedFrom = checks.High }
	type all = []checks.Testimony
	for name, c := range map[string]struct {
		risk      checks.Risk
		set       func(*ownership.Settings)
		merged    []checks.Digest
		testimony all
		status    checks.OwnershipStatus
		strength  checks.Strength
		summary   string
		findings  string // rule numbers, with "!" if serious
	}{
		"docs":     {risk: riskOf(checks.Low), status: checks.OwnershipNotRequired},
		"low risk": {risk: riskOf(checks.Low, "a.go"), status: checks.OwnershipReportOnly},
		"gate off": {risk: high, set: func(s *ownership.Settings) { s.Mode = ownership.ReportOnly }, status: checks.OwnershipReportOnly},
		"warns":    {risk: high, set: func(s *ownership.Settings) { s.Mode = ownership.Warn }, status: checks.OwnershipMissing, findings: "001"},
		"nothing":  {risk: high, status: checks.OwnershipMissing, findings: "001!"},
		"half":     {risk: high, testimony: all{quiz("ann", "a.go")}, status: checks.OwnershipMissing, strength: checks.Declared, findings: "001!"},
		"passed": {
			risk: high, testimony: all{quiz("ann", "a.go", "b.go")},
			status: checks.OwnershipPassed, strength: checks.Declared, summary: "Passed after 2 attempts.",
		},
		"two authors": {
			risk: high, testimony: all{quiz("ann", "a.go"), testify("bo", checks.ByQuiz, true, "b.go")},
			status: checks.OwnershipPassed, strength: checks.Declared, summary: "Passed 2 quizzes after 4 attempts.",
		},
		"backport":       {risk: high, set: demand, merged: digests("a.go", "b.go"), status: checks.OwnershipPassed},
		"unknown method": {risk: high, testimony: all{testify("ann", "vibes", true, "a.go", "b.go")}, status: checks.OwnershipMissing, findings: "001!"},
		"statement": {
			risk: high, testimony: all{quiz("ann", "a.go"), testify("ann", checks.ByStatement, false, "a.go", "b.go")},
			status: checks.OwnershipStated, strength: checks.Declared, findings: "002",
		},
		"too weak": {
			risk: high, set: demand, testimony: all{quiz("ann", "a.go", "b.go")},
			status: checks.OwnershipTooWeak, strength: checks.Declared, findings: "003!",
		},
		"attested": {
			risk: high, set: demand, testimony: all{quiz("bo", "a.go"), testify("ann", checks.ByQuiz, true, "a.go", "b.go")},
			status: checks.OwnershipPassed, strength: checks.Attested,
		},
	} {
		t.Run(name, func(t *testing.T) {
			settings := ownership.DefaultSettings()
			if c.set != nil {
				c.set(&settings)
			}
			got, findings, err := ownership.Judge(twoFiles, settings, c.risk, c.merged, c.testimony)
			var rules string
			for _, f := range findings {
				rules += strings.TrimPrefix(string(f.Rule), "OWNPROOF-OWN-") + map[bool]string{true: "!"}[f.Serious]
			}
			if err != nil || got.Status != c.status || got.Strength != c.strength || rules != c.findings ||
				!strings.Contains(got.AttemptSummary, c.summary) || got.AgentMayPushMergeRequest == strings.Contains(rules, "!") {
				t.Errorf("got %+v, findings %q, error %v", got, rules, err)
			}
		})
	}
}

func TestOrderOfTestimonyDoesNotMatterAndMoreNeverHurts(t *testing.T) {
	testimony := rapid.Custom(func(t *rapid.T) checks.Testimony {
		return testify(rapid.SampledFrom([]string{"ann", "bo"}).Draw(t, "name"),
			rapid.SampledFrom([]checks.OwnershipMethod{checks.ByQuiz, checks.ByStatement}).Draw(t, "method"),
			rapid.Bool().Draw(t, "attested"), rapid.SliceOfN(rapid.SampledFrom([]string{"a.go", "b.go"}), 1, 2).Draw(t, "paths")...)
	})
	checkstest.Property(t, func(t *rapid.T) {
		settings := ownership.DefaultSettings()
		settings.AttestedFrom = rapid.SampledFrom([]checks.Severity{checks.High, ownership.Never}).Draw(t, "attested from")
		judge := func(given []checks.Testimony) checks.Ownership {
			got, _, err := ownership.Judge(twoFiles, settings, riskOf(checks.High, "a.go", "b.go"), nil, given)
			return must(got, err)
		}
		all := rapid.SliceOfN(testimony, 1, 5).Draw(t, "testimony")
		whole := judge(all)
		if shuffled := judge(rapid.Permutation(all).Draw(t, "order")); !reflect.DeepEqual(whole, shuffled) {
			t.Fatalf("%+v, then %+v", whole, shuffled)
		}
		rank := []checks.OwnershipStatus{checks.OwnershipMissing, checks.OwnershipTooWeak, checks.OwnershipStated, checks.OwnershipPassed}
		if less := judge(all[1:]); slices.Index(rank, less.Status) > slices.Index(rank, whole.Status) {
			t.Fatalf("%s with less testimony, %s with more", less.Status, whole.Status)
		}
	})
}

func TestStoredRecordKeepsItsDigest(t *testing.T) {
	var stored struct {
		Record checks.OwnershipRecord
		Digest checks.Digest
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/record.v1.json")), &stored); err != nil || stored.Record.Digest() != stored.Digest {
		t.Fatalf("digest %s, error %v", stored.Record.Digest(), err)
	}
	for field, edit := range map[string]func(*checks.OwnershipRecord){
		"method":    func(r *checks.OwnershipRecord) { r.Method = checks.ByStatement },
		"files":     func(r *checks.OwnershipRecord) { r.Files = r.Files[1:] },
		"questions": func(r *checks.OwnershipRecord) { r.Questions++ },
		"attempts":  func(r *checks.OwnershipRecord) { r.Attempts-- },
		"statement": func(r *checks.OwnershipRecord) { r.Statement = "x" },
		"time":      func(r *checks.OwnershipRecord) { r.Time = r.Time.Add(time.Millisecond) },
	} {
		edited := stored.Record
		if edit(&edited); edited.Digest() == stored.Digest {
			t.Errorf("the digest does not cover %s", field)
		}
	}
}

func TestSettingsNameEveryMistake(t *testing.T) {
	if err := ownership.DefaultSettings().Validate(); err != nil {
		t.Fatal(err)
	}
	err := ownership.Settings{QuestionCountByRisk: map[checks.Severity]int{"huge": 99}}.Validate()
	for _, key := range []string{"mode", "local", "required_from", "attested_from", "question_count is 0", `"huge"`, "huge is 99"} {
		if err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%q is not in %v", key, err)
		}
	}
}
