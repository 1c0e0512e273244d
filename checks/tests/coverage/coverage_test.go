package coverage_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/tests/coverage"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

func read(content string) (*coverage.Report, error) {
	r, err := stream.Open(strings.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	return coverage.Read(r)
}

func TestCorpus(t *testing.T) {
	for cells, content := range checkstest.Samples(t, "coverage") {
		report, err := read(content)
		if err != nil {
			t.Errorf("%s: %v", cells[0], err)
			continue
		}
		covered, coverable, files := report.Totals()
		if got, want := fmt.Sprint(report.Format, " ", files, covered, coverable), cells[1]+" "+strings.Join(cells[6:9], " "); got != want {
			t.Errorf("%s: got %s, want %s", cells[0], got, want)
		}
	}
}

// In each sample, line 63 of "a" ran and line 64 did not.
var samples = []string{
	"mode: set\na:63.1,63.9 1 0\na:64.1,64.9 1 0\na:70.1,80.1 0 1\na:63.1,63.9 1 1",
	"TN:\nSF:a\nDA:63,1e+21,sum\nDA:64,0\nDA:0,1\nend_of_record",
	`<coverage><class filename="a"><methods><method><lines><line number="1" hits="1"/></lines></method></methods>` +
		`<lines><line number="63" hits="1"/><line number="64" hits="0"/></lines></class></coverage>`,
	`<report><package name=""><sourcefile name="a"><line nr="63" ci="1"/><line nr="64"/></sourcefile></package></report>`,
	`<coverage><project><file name="a"><line num="1" type="method" count="1"/>` +
		`<line num="63" type="cond" truecount="0" falsecount="1"/><line num="64" type="stmt" count="0"/></file></project></coverage>`,
	`{"a":{"statementMap":{"0":{"start":{"line":63}},"1":{"start":{"line":64}}},"s":{"0":1,"1":0}}}`,
	`{"meta":{},"files":{"a":{"executed_lines":[63],"missing_lines":[64]}}}`,
}

func TestLines(t *testing.T) {
	for _, sample := range samples {
		report, err := read(sample)
		if err != nil {
			t.Fatalf("%q: %v", sample, err)
		}
		if got := maps.Collect(report.Files["a"].All()); !maps.Equal(got, map[int]bool{63: true, 64: false}) || report.Files["a"].Last() != 64 {
			t.Errorf("%q: got %v", sample, got)
		}
		if _, err := read(sample[:len(sample)-2]); !errors.Is(err, stream.ErrTruncated) {
			t.Errorf("%q, cut short: got %v", sample, err)
		}
	}
}

func TestHugeLineNumbersAreRefused(t *testing.T) {
	var many strings.Builder
	for i := range 400 {
		fmt.Fprintf(&many, "SF:%d\nDA:1999999,1\nend_of_record\n", i)
	}
	for _, content := range []string{"mode: set\na:1.1,4000000000.1 1 1\n", many.String()} {
		if _, err := read(content); !errors.Is(err, checks.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMap(t *testing.T) {
	tree := checkstest.Tree{"go.mod": "module example.com/m\n", "tools/go.mod": "module example.com/tools/v2\n"}
	for _, file := range strings.Fields("main.go tools/main.go util.py src/pkg/util.py src/pkg/core.py lib/pkg/core.py web/src/a.ts api/src/a.ts" +
		" one/src/main/java/x/A.java two/src/main/java/x/A.java one/src/main/kotlin/B.kt") {
		tree[file] = ""
	}
	repository, err := coverage.NewRepository(tree, "/home/me/repo")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		format                                coverage.Format
		roots, paths, runDir, reportDir, want string
	}{
		{format: coverage.GoProfile, paths: "example.com/m/main.go example.com/tools/v2/main.go example.com/m/gone/main.go", want: "main.go tools/main.go"},
		{paths: "/home/me/repo/src/pkg/core.py /usr/lib/python3/util.py", want: "src/pkg/core.py"},
		{paths: "/ci/build/src/pkg/util.py", want: "src/pkg/util.py"},
		{paths: `D:\a\repo\web\src\a.ts d:/a/repo/src/pkg/core.py C:\Python\util.py`, want: "src/pkg/core.py web/src/a.ts"},
		{paths: "file:///ci/my%20build/web/src/a.ts", want: "web/src/a.ts"},
		{paths: "/app/src/a.ts", runDir: "web", want: "web/src/a.ts"},
		{paths: "/app/src/a.ts", want: "?api/src/a.ts,web/src/a.ts"},
		{paths: "./src/a.ts", runDir: "api", want: "api/src/a.ts"},
		{paths: "src/a.ts", reportDir: "web/coverage", want: "web/src/a.ts"},
		{paths: "src/a.ts", want: "?api/src/a.ts,web/src/a.ts"},
		{paths: "node_modules/x/src/a.ts /ci/node_modules/x/util.py"},
		{paths: ".tox/py/lib/site-packages/pkg/util.py", want: "src/pkg/util.py"},
		{roots: "/ci/src/pkg", paths: "util.py core.py", want: "src/pkg/core.py src/pkg/util.py"},
		{roots: "src/pkg", paths: "util.py", want: "src/pkg/util.py"},
		{roots: `C:\ci\src`, paths: `pkg\core.py`, want: "src/pkg/core.py"},
		{roots: "/home/me/repo/src /home/me/repo/lib", paths: "pkg/core.py pkg/util.py", want: "src/pkg/util.py ?lib/pkg/core.py,src/pkg/core.py"},
		{format: coverage.JaCoCo, paths: "x/A.java", reportDir: "two/target/site/jacoco", want: "two/src/main/java/x/A.java"},
		{format: coverage.JaCoCo, paths: "x/A.java com/x/B.kt", want: "one/src/main/kotlin/B.kt ?one/src/main/java/x/A.java,two/src/main/java/x/A.java"},
	} {
		report := &coverage.Report{Format: c.format, Roots: strings.Fields(c.roots), Files: map[string]*coverage.Lines{}}
		for _, path := range strings.Fields(c.paths) {
			report.Files[path] = &coverage.Lines{}
		}
		mapping := repository.Map(report, c.runDir, c.reportDir)
		got := slices.Sorted(maps.Keys(mapping.Files))
		for _, a := range mapping.Ambiguous {
			got = append(got, "?"+strings.Join(a.Candidates, ","))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	repository, err := coverage.NewRepository(checkstest.Tree{"src/a": ""}, "/repo")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, content string) {
		report, err := read(content)
		if err != nil {
			return
		}
		if covered, coverable, _ := report.Totals(); covered > coverable || len(repository.Map(report, ".", ".").Files) > 1 {
			t.Errorf("%d of %d lines", covered, coverable)
		}
	})
}
