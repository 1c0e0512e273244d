package quiz

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/ledger/passkey"
	"github.com/ownproof/ownproof/ledger/passkey/passkeytest"
	"github.com/ownproof/ownproof/ledger/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// machine is one person's state, over any number of runs.
type machine struct {
	t    *testing.T
	desk Desk
	kept []checks.OwnershipRecord
}

func newMachine(t *testing.T) *machine {
	t.Setenv("TMPDIR", t.TempDir())
	m := &machine{t: t}
	m.desk = Desk{StateDir: t.TempDir(), Ledger: store.At(t.TempDir()), Target: "main", Keep: func(r checks.OwnershipRecord) error {
		m.kept = append(m.kept, r)
		return nil
	}}
	return m
}

func (m *machine) open() *Quiz {
	const path = ownershiptest.Path
	return must(Open(m.desk, ownership.Subject{
		Change: checkstest.Change(checkstest.Tree{path: ownershiptest.Before}, checkstest.Tree{path: ownershiptest.After}),
		Risk:   checks.Risk{Level: checks.High, Files: []checks.FileRisk{{Path: path}}}, Open: []string{path}, Questions: 5,
	}))
}

func (m *machine) accept(questions []ownershiptest.Question) []ownership.Problem {
	q := m.open()
	return must(q.Accept([]byte(ownershiptest.Response(q.Brief.ID, questions))))
}

// ready returns a quiz whose questions an earlier run stored.
func (m *machine) ready() *Quiz {
	if problems := m.accept(ownershiptest.Questions()); problems != nil {
		m.t.Fatal(problems)
	}
	return m.open()
}

// answers gets the first few questions wrong.
func answers(q *Quiz, wrong int) []int {
	var chosen []int
	for i, question := range q.paper.Questions {
		if chosen = append(chosen, ownershiptest.Answer(question.Options)); i < wrong {
			chosen[i] = (chosen[i] + 1) % 4
		}
	}
	return chosen
}

func typed(attempts ...[]int) (keys string) {
	for _, attempt := range attempts {
		for _, choice := range attempt {
			keys += fmt.Sprintln(choice + 1)
		}
	}
	return keys
}

func atTerminal(keys string, out io.Writer) Venue {
	return Venue{Out: render.NewPrinter(out), Keyboard: strings.NewReader(keys), InTerminal: true}
}

// tab is a page that is being served, and a client for it.
type tab struct {
	t     *testing.T
	url   string
	ended chan error
}

func serve(t *testing.T, run func(Venue) error) *tab {
	urls, ended := make(chan string), make(chan error, 1)
	go func() {
		ended <- run(Venue{Out: render.NewPrinter(io.Discard), NoBrowser: true, Serving: func(url string) { urls <- url }})
	}()
	return &tab{t, <-urls, ended}
}

func hold(t *testing.T, q *Quiz) *tab {
	return serve(t, func(v Venue) error {
		_, err := q.Hold(t.Context(), v)
		return err
	})
}

func (b *tab) origin() string { return strings.Join(strings.Split(b.url, "/")[:3], "/") }

func (b *tab) request(method, url, body string, edit func(*http.Request)) (int, http.Header, []byte) {
	request := must(http.NewRequestWithContext(b.t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Origin", b.origin())
	edit(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, must(io.ReadAll(response.Body))
}

func (b *tab) exchange(method string, r reply) (s screen) {
	_, _, body := b.request(method, b.url+"screen", string(must(json.Marshal(r))), func(*http.Request) {})
	if err := json.Unmarshal(body, &s); err != nil {
		b.t.Fatalf("%v: %s", err, body)
	}
	return s
}

func (b *tab) send(r reply) screen {
	r.Step = b.exchange(http.MethodGet, reply{}).Step
	return b.exchange(http.MethodPost, r)
}

func (b *tab) wait() {
	b.t.Helper()
	if err := <-b.ended; err != nil {
		b.t.Fatal(err)
	}
}

func TestAttemptsPersistAcrossRuns(t *testing.T) {
	m := newMachine(t)
	q := m.ready()
	var out bytes.Buffer
	if must(q.Hold(t.Context(), atTerminal("h\nnonsense\n"+typed(answers(q, 1)), &out))) || m.kept != nil {
		t.Fatal("four of five passed")
	}
	for _, want := range []string{"Hint: Read the block", "+     if session.Expired() {", "Attempt 1 failed", "2 attempts left"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
	q = m.ready()
	if !must(q.Hold(t.Context(), atTerminal(typed(answers(q, 0)), io.Discard))) || m.kept[0].Attempts != 2 || m.kept[0].Questions != 5 {
		t.Fatalf("kept %+v", m.kept)
	}
	if again := m.open(); again.Questions() != 0 || again.Failures() != 0 {
		t.Errorf("after a pass: %d questions, %d failures", again.Questions(), again.Failures())
	}
}

func TestOptionsCannotBeTriedOneByOne(t *testing.T) {
	m := newMachine(t)
	q := m.ready()
	b := hold(t, q)
	right, allWrong := answers(q, 0), answers(q, 5)
	near, far := b.send(reply{Answers: answers(q, 1)}), b.send(reply{Answers: allWrong})
	far.Step, far.Notice = near.Step, strings.NewReplacer("Attempt 2", "Attempt 1", "1 attempt", "2 attempts").Replace(far.Notice)
	if !bytes.Equal(must(json.Marshal(near)), must(json.Marshal(far))) {
		t.Errorf("one wrong answer and five can be told apart: %q, %q", near.Notice, far.Notice)
	}
	b.exchange(http.MethodPost, reply{Step: near.Step, Answers: right}) // a stale tab
	if got := b.send(reply{Answers: []int{0, 9}}); !strings.Contains(got.Notice, "each question") {
		t.Errorf("half an answer: %+v", got)
	}
	if got := b.send(reply{Answers: allWrong}); got.Kind != stoppedScreen {
		t.Errorf("after the third failure: %+v", got)
	}
	b.wait()
	if q = m.open(); m.kept != nil || !q.Spent() || q.Failures() != 3 || len(m.accept(ownershiptest.Questions())) != 5 {
		t.Fatalf("the same questions can be asked again; kept %v, %d failures", m.kept, q.Failures())
	}

	fresh := ownershiptest.Questions()
	for i := range fresh {
		fresh[i].Question = "Once more: " + fresh[i].Question
	}
	m.accept(fresh)
	if q = m.open(); !must(q.Hold(t.Context(), atTerminal(typed(answers(q, 0)), io.Discard))) || m.kept[0].Attempts != 4 {
		t.Errorf("kept %+v", m.kept)
	}
}

func TestNothingStoredMarksTheAnswer(t *testing.T) {
	m, places := newMachine(t), map[int]bool{}
	for range 12 {
		q := m.ready()
		stored := string(must(os.ReadFile(q.folder.paperPath())))
		for i, question := range ownershiptest.Questions() {
			places[answers(q, 0)[i]] = true
			if n := strings.Count(stored, question.Correct); n != 1 {
				t.Fatalf("%q is stored %d times", question.Correct, n)
			}
		}
	}
	if len(places) != 4 {
		t.Errorf("the correct option is only ever at %v", places)
	}
}

func TestThePageAnswersOnlyItself(t *testing.T) {
	q := newMachine(t).ready()
	b := hold(t, q)
	pass := string(must(json.Marshal(reply{Step: 1, Answers: answers(q, 0)})))
	for name, edit := range map[string]func(*http.Request){
		"another host":   func(r *http.Request) { r.Host = "rebound.example" },
		"another origin": func(r *http.Request) { r.Header.Set("Origin", "http://localhost:1") },
		"no origin":      func(r *http.Request) { r.Header.Del("Origin") },
		"another token":  func(r *http.Request) { r.URL.Path = "/" + strings.Repeat("A", 26) + "/screen" },
		"no token":       func(r *http.Request) { r.URL.Path = "/screen" },
	} {
		if status, _, body := b.request(http.MethodPost, b.url+"screen", pass, edit); status != http.StatusForbidden && status != http.StatusNotFound {
			t.Errorf("%s: %d %s", name, status, body)
		}
	}
	if status, _, _ := b.request(http.MethodPost, b.url+"screen", strings.Repeat(" ", maxReplySize)+pass, func(*http.Request) {}); status != http.StatusBadRequest {
		t.Errorf("an oversized reply: %d", status)
	}
	_, header, _ := b.request(http.MethodGet, b.url, "", func(r *http.Request) { r.Header.Del("Origin") })
	if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	if got := b.send(reply{Cancel: true}); got.Kind != stoppedScreen {
		t.Errorf("got %+v", got)
	}
	b.wait()
}

func TestAPassNeedsTheEnrolledPasskey(t *testing.T) {
	m, key := newMachine(t), passkeytest.New()
	m.desk.Passkeys = []checks.Passkey{key.Passkey()}
	q := m.ready()
	b := hold(t, q)
	challenge := b.send(reply{Answers: answers(q, 0)}).Passkey.Challenge
	for _, refused := range []*checks.Assertion{nil, key.Assert(checks.Sum("an earlier record"))} {
		if got := b.send(reply{Assertion: refused}); got.Kind != assertScreen || got.Notice == "" {
			t.Fatalf("got %+v", got)
		}
	}
	if got := b.send(reply{Assertion: key.Assert(passkeytest.Digest(challenge))}); got.Title != "Passed after 1 attempt." {
		t.Errorf("got %+v", got)
	}
	b.wait()
	if err := passkey.Verify(m.desk.Passkeys, m.kept[0].Assertion, m.kept[0].Digest()); err != nil {
		t.Error(err)
	}
}

func TestASittingEndsByItself(t *testing.T) {
	m := newMachine(t)
	var out bytes.Buffer
	if must(m.ready().Hold(t.Context(), Venue{Out: render.NewPrinter(&out), NoBrowser: true, Timeout: time.Millisecond})) ||
		!strings.Contains(out.String(), "timed out") || m.open().Questions() != 5 {
		t.Errorf("after the timeout: %s", &out)
	}

	b, other := hold(t, m.open()), m.open()
	if !other.Wait(t.Context(), time.Millisecond) {
		t.Error("the quiz is not seen to be open")
	}
	must(other.Hold(t.Context(), atTerminal(typed(answers(other, 0)), io.Discard)))
	b.wait()
	if other.Wait(t.Context(), time.Minute) || len(m.kept) != 1 {
		t.Errorf("still open after a pass elsewhere; kept %v", m.kept)
	}
}

func TestAStatementHoldsNoSecret(t *testing.T) {
	m, token := newMachine(t), "glpat"+"-"+"Xk3vT9qLm2"+"Zr7BwN5cHd"
	keys := "Looks fine.\n.\nTokens such as " + token + " are now hashed before the lookup,\nand expired sessions are revoked.\n"
	var out bytes.Buffer
	if !must(m.open().TakeStatement(t.Context(), atTerminal(keys, &out))) || !strings.Contains(out.String(), "That is 11 characters") {
		t.Fatal(&out)
	}
	if got := m.kept[0]; got.Method != checks.ByStatement || strings.Contains(got.Statement, token) || !strings.HasSuffix(got.Statement, "revoked.") {
		t.Errorf("kept %+v", got)
	}
}

func TestStoredFormatsStillOpen(t *testing.T) {
	p := must(folder("testdata").readPaper())
	if seal, _ := p.seal([]int{2}); seal != p.Seal {
		t.Errorf("the right answer gives the seal %s", seal)
	}
	var h history
	if err := json.Unmarshal(must(os.ReadFile("testdata/attempts.json")), &h); err != nil {
		t.Fatal(err)
	}
	if h.failures([]checks.Digest{"f1"}) != 1 || h.left(5, "q1") != 2 || h.owned()["a.go"].New != "b2" {
		t.Errorf("read %+v", h)
	}
}
