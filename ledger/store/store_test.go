package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// TestMain lets the test binary stand in for a process that appends, and prints each acknowledgement.
func TestMain(m *testing.M) {
	dir := os.Getenv("LEDGER_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	count, _ := strconv.Atoi(os.Getenv("LEDGER_TEST_COUNT"))
	for i := range count {
		kind := KindAction
		if i%3 == 2 {
			kind = KindApproval
		}
		e, err := At(dir).Append(Entry{Kind: kind, Body: strings.Repeat("x", 3000)})
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(e.Hash)
	}
}

func appender(dir string, count int) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "LEDGER_TEST_DIR="+dir, "LEDGER_TEST_COUNT="+strconv.Itoa(count))
	return cmd
}

type note struct {
	N   int    `json:"n"`
	Pad string `json:"pad"`
}

// fill appends n events of about 1 KB; every hundredth is a test receipt.
func fill(t testing.TB, l *Ledger, n int) {
	t.Helper()
	for i := 1; i <= n; i++ {
		kind := KindAction
		if i%100 == 0 {
			kind = KindApproval
		}
		if _, err := l.Append(Entry{Kind: kind, Summary: "event", Body: note{i, strings.Repeat("p", 600)}}); err != nil {
			t.Fatal(err)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newestNumbers(t *testing.T, l *Ledger, kind Kind, n int) (numbers []int) {
	t.Helper()
	must(t, l.View(func(tx *Tx) error {
		notes, err := Bodies[note](tx, kind, n)
		for _, body := range notes {
			numbers = append(numbers, body.N)
		}
		return err
	}))
	return numbers
}

func TestReadingCreatesNothing(t *testing.T) {
	l := At(filepath.Join(t.TempDir(), "ledger"))
	head, err := l.Head()
	must(t, err)
	_, err = l.Verify(nil, nil)
	must(t, err)
	if got := newestNumbers(t, l, KindApproval, 5); head != (Head{}) || got != nil {
		t.Errorf("head %v, events %v", head, got)
	}
	if _, err := os.Stat(l.Dir()); err == nil {
		t.Error("reading created the folder")
	}
}

func TestNewestSpansJournalAndArchive(t *testing.T) {
	l := At(t.TempDir())
	fill(t, l, 520)
	if got := newestNumbers(t, l, KindApproval, 4); !slices.Equal(got, []int{500, 400, 300, 200}) {
		t.Errorf("tests: %v", got)
	}
	if got := newestNumbers(t, l, KindAction, 1000); len(got) != 515 || got[0] != 520 || got[514] != 1 {
		t.Errorf("%d actions", len(got))
	}
	if chain, err := l.Verify(nil, nil); err != nil || chain.Events != 520 {
		t.Errorf("%+v, %v", chain, err)
	}
}

func TestLargeEvents(t *testing.T) {
	l := At(t.TempDir())
	_, err := l.Append(Entry{Kind: KindOwnership, Body: note{7, strings.Repeat("x", MaxEventSize-1000)}})
	must(t, err)
	fill(t, l, 100)
	if got := newestNumbers(t, l, KindOwnership, 2); !slices.Equal(got, []int{7}) {
		t.Errorf("got %v", got)
	}
	if _, err := l.Append(Entry{Kind: KindApproval, Body: strings.Repeat("x", MaxEventSize)}); !errors.Is(err, checks.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestRecentSurvivesAFold(t *testing.T) {
	l := At(t.TempDir())
	fill(t, l, 98)
	entry := Entry{Kind: KindAction, Key: checks.Sum("call")}
	first, err := l.Append(entry)
	must(t, err)
	_, err = l.Append(Entry{Kind: KindApproval})
	must(t, err)
	must(t, l.View(func(tx *Tx) error {
		found, err := tx.Recent(entry.Key)
		if found.Head() != first.Head() {
			t.Errorf("found %v", found.Head())
		}
		return err
	}))
}

func TestRetentionKeepsTheChainVerifiable(t *testing.T) {
	l := At(t.TempDir())
	l.retain = 200
	fill(t, l, 1000)
	chain, err := l.Verify(nil, nil)
	must(t, err)
	if chain.Events > 330 || chain.Horizon == 0 {
		t.Errorf("not bounded: %+v", chain)
	}
	if got := newestNumbers(t, l, KindApproval, 100); len(got) != 10 {
		t.Errorf("receipts after retention: %v", got)
	}
	tamperArchive(t, l, 200, nil)
	if _, err := l.Verify(nil, nil); !errors.Is(err, ErrDamaged) {
		t.Errorf("a receipt removed from among dropped actions: %v", err)
	}
}

// tamperArchive replaces an event, or with nil removes it.
func tamperArchive(t *testing.T, l *Ledger, seq uint64, record []byte) {
	t.Helper()
	a, err := openArchive(l.path(archiveName), true, 0)
	must(t, err)
	batch := a.db.NewWriteBatchAt(1 << 40)
	if record == nil {
		must(t, batch.Delete(seqKey(eventPrefix, seq)))
	} else {
		must(t, batch.Set(seqKey(eventPrefix, seq), record))
	}
	must(t, errors.Join(batch.Flush(), a.db.Close()))
}

func rewrite(t *testing.T, pattern string, edit func([]byte) []byte) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	data, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], edit(data), 0o600))
}

func TestRunsWaitInTheJournal(t *testing.T) {
	l := At(t.TempDir())
	for n := 1; n <= 40; n++ {
		_, err := l.Append(Entry{Kind: KindTest, Body: strings.Repeat("x", foldSize/16)})
		must(t, err)
		runs, err := l.Newest(KindTest, 100)
		must(t, err)
		if len(runs) != n || n < 10 && !l.lacks(archiveName) || n > 16 && l.lacks(archiveName) {
			t.Fatalf("after %d runs, %d are found; no archive: %v", n, len(runs), l.lacks(archiveName))
		}
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	source := At(t.TempDir())
	fill(t, source, 130)
	head, err := source.Head()
	must(t, err)
	lines := func(edit func([][]byte) [][]byte) func(*testing.T, *Ledger) {
		return func(t *testing.T, l *Ledger) {
			rewrite(t, l.path(journalName), func(data []byte) []byte {
				return bytes.Join(edit(slices.Collect(bytes.Lines(data))), nil)
			})
		}
	}
	file := func(pattern string, edit func([]byte) []byte) func(*testing.T, *Ledger) {
		return func(t *testing.T, l *Ledger) { rewrite(t, l.path(pattern), edit) }
	}
	for name, tamper := range map[string]func(*testing.T, *Ledger){
		"edited":    file(journalName, func(b []byte) []byte { return bytes.Replace(b, []byte(`"n":120`), []byte(`"n":999`), 1) }),
		"removed":   lines(func(r [][]byte) [][]byte { return slices.Delete(r, len(r)-3, len(r)-2) }),
		"reordered": lines(func(r [][]byte) [][]byte { slices.Reverse(r[len(r)-3 : len(r)-1]); return r }),
		"truncated": lines(func(r [][]byte) [][]byte { return r[:len(r)-1] }),
		"emptied":   lines(func([][]byte) [][]byte { return nil }),
		"deleted":   func(t *testing.T, l *Ledger) { must(t, os.RemoveAll(l.Dir())) },

		"archive deleted": func(t *testing.T, l *Ledger) { must(t, os.RemoveAll(l.path(archiveName))) },
		"archive removed": func(t *testing.T, l *Ledger) { tamperArchive(t, l, 5, nil) },
		"archive rehashed": func(t *testing.T, l *Ledger) {
			_, record, _ := link(Event{}, Entry{Kind: KindAction})
			tamperArchive(t, l, 1, record)
		},
		"table edited":   file("events/*.sst", func(b []byte) []byte { return bytes.Replace(b, []byte(`"n":20`), []byte(`"n":99`), 1) }),
		"table cut":      file("events/*.sst", func(b []byte) []byte { return b[:len(b)/2] }),
		"table emptied":  file("events/*.sst", func([]byte) []byte { return nil }),
		"manifest cut":   file("events/MANIFEST", func(b []byte) []byte { return b[:16] }),
		"manifest noise": file("events/MANIFEST", func([]byte) []byte { return []byte("not a manifest") }),
	} {
		t.Run(name, func(t *testing.T) {
			l := At(filepath.Join(t.TempDir(), "ledger"))
			must(t, os.CopyFS(l.Dir(), os.DirFS(source.Dir())))
			_, err := l.Verify([]checks.Digest{head.Hash}, nil)
			must(t, err)
			tamper(t, l)
			_, err = l.Verify([]checks.Digest{head.Hash}, nil)
			if verdict, _ := checks.Classify(err); verdict != checks.Unverified {
				t.Errorf("%s: %v", verdict, err)
			}
		})
	}
}

func TestDamageIsReportedAndSetAside(t *testing.T) {
	l := In(t.TempDir())
	fill(t, l, 100)
	_, err := l.Append(Entry{Kind: KindSigned})
	must(t, err)
	rewrite(t, l.path("events/*.sst"), func(b []byte) []byte { return b[:100] })
	if _, err := l.Newest(KindApproval, 5); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "damaged-") {
		t.Fatalf("got %v", err)
	}
	if kept, _ := filepath.Glob(l.path("damaged-*/events/*.sst")); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
	var kinds []Kind
	_, err = l.Verify(nil, func(e Event) { kinds = append(kinds, e.Kind) })
	if err != nil || !slices.Equal(kinds, []Kind{KindReset}) {
		t.Errorf("the new ledger holds %v, %v", kinds, err)
	}
}

func TestAnOlderCopyIsFoundOut(t *testing.T) {
	l, backup := In(t.TempDir()), filepath.Join(t.TempDir(), "backup")
	fill(t, l, 3)
	must(t, os.CopyFS(backup, os.DirFS(l.Dir())))
	_, err := l.Append(Entry{Kind: KindSigned})
	must(t, errors.Join(err, os.RemoveAll(l.Dir()), os.Rename(backup, l.Dir())))
	fill(t, l, 3)
	if _, err := l.Verify(nil, nil); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestTornWriteIsNotDamage(t *testing.T) {
	l := At(t.TempDir())
	fill(t, l, 2)
	rewrite(t, l.path(journalName), func(b []byte) []byte { return append(b, bytes.Repeat([]byte("half"), 900)...) })
	fill(t, l, 1)
	if chain, err := l.Verify(nil, nil); err != nil || chain.Events != 3 {
		t.Errorf("%+v, %v", chain, err)
	}
}

func TestNewerFormatAsksForAnUpgrade(t *testing.T) {
	l := At(t.TempDir())
	data := []byte(`{"v":2,"seq":1}`)
	must(t, os.WriteFile(l.path(journalName), fmt.Appendf(nil, "%s %s\n", hashOf(data), data), 0o600))
	_, err := l.Append(Entry{Kind: KindAction})
	if verdict, _ := checks.Classify(err); verdict != checks.Invalid {
		t.Errorf("%s: %v", verdict, err)
	}
}

func TestTwentyProcessesAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "ledger")
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if out, err := appender(dir, 3).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()
	if chain, err := At(dir).Verify(nil, nil); err != nil || chain.Events != 60 {
		t.Errorf("%+v, %v", chain, err)
	}
}

// LEDGER_TEST_KILLS sets how many kills are tried.
func TestKillsLoseNothingAcknowledged(t *testing.T) {
	kills, err := strconv.Atoi(os.Getenv("LEDGER_TEST_KILLS"))
	if err != nil {
		kills = 25
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var acknowledged []checks.Digest
	for range kills {
		cmd := appender(dir, 1<<30)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		lines := bufio.NewScanner(out)
		for first := true; lines.Scan(); first = false {
			if first {
				time.AfterFunc(time.Duration(random.IntN(30_000))*time.Microsecond, func() { _ = cmd.Process.Kill() })
			}
			acknowledged = append(acknowledged, checks.Digest(lines.Text()))
		}
		if err := cmd.Wait(); stderr.Len() > 0 {
			t.Fatalf("%v: %s", err, &stderr)
		}
	}
	if chain, err := At(dir).Verify(acknowledged, nil); err != nil || chain.Signed != len(acknowledged) {
		t.Errorf("found %d of %d: %v", chain.Signed, len(acknowledged), err)
	}
}
