//go:build integration && linux

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/forgetest"
)

// Run with -v, it prints the figures for a large change and an ordinary one.
func TestServerChecksALargeChangeWhole(t *testing.T) {
	h := newHosted(t, "")
	measure := func(name string, job *repo) {
		cmd, start := job.command("ownproof-check"), time.Now()
		_ = cmd.Run() // the report has the verdict
		megabytes := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
		t.Logf("%s: %s, %s of CPU, %d MB", name, time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), megabytes)
		if megabytes > 300 {
			t.Errorf("%s took %d MB", name, megabytes)
		}
	}
	h.branch("small").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	h.own("bob", "acme/app")
	small := h.pullJob(h.open("acme/app"), forgetest.WriteToken)
	small.git("remote", "set-url", "origin", "file://"+h.path("acme/app"))
	measure("an ordinary request", small)

	pile(h.branch("large"), 500, func(commit int) map[string]string {
		files := map[string]string{}
		for i := commit * 6; i < commit*6+6; i++ {
			var source strings.Builder
			for line := range 40 {
				fmt.Fprintf(&source, "def step_%d_%d(order, items):\n    return order.total(items) + %d\n\n", i, line, line)
			}
			if i%3 == 0 {
				fmt.Fprintf(&source, "TOKEN = %q\n", fakeToken(uint64(i)))
			}
			files[fmt.Sprintf("shop/part%d/module%d.py", i%50, i)] = source.String()
		}
		return files
	})
	large := h.pullJob(h.open("acme/app"), forgetest.WriteToken)
	measure("500 commits, 3,000 files, 1,000 secrets", large)

	report := decode[document](result{t: t, stdout: large.read(".git/job/ownproof-reports/report.json")})
	secrets := 0
	for _, f := range report.Findings {
		if f.Rule.Family() == checks.FamilySecret {
			secrets++
		}
	}
	if marks := len(h.Runs[1].Output.Annotations); report.Commits != 500 || report.Files != 3000 || secrets != 1000 || marks != 1000 || h.Runs[0].Conclusion == "failure" {
		t.Errorf("%d commits, %d files, %d secrets, %d annotations", report.Commits, report.Files, secrets, marks)
	}
}
