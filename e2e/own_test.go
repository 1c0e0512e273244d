package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

// ownDocument is the JSON of `own`.
type ownDocument struct {
	Ownership      checks.Ownership
	Quiz, URL      string
	QuestionCount  int             `json:"question_count"`
	PromptPath     string          `json:"prompt_path"`
	ResponsePath   string          `json:"response_path"`
	ResponseSchema json.RawMessage `json:"response_schema"`
	Next, Notes    []string
	Problems       []struct{ Message string }
}

// sessionChange returns a repository on a branch that makes the change which [ownershiptest] asks about.
// Before it branches, prepare can put more on the default branch.
func sessionChange(t *testing.T, prepare func(*repo)) *repo {
	t.Helper()
	r := newRepo(t)
	r.write(ownershiptest.Path, ownershiptest.Before)
	if prepare != nil {
		prepare(r)
	}
	r.commit("Add sessions")
	r.git("push", "-q", "--no-verify")
	r.git("switch", "-q", "-c", "expiry")
	r.write(ownershiptest.Path, ownershiptest.After).commit("Expire sessions")
	return r
}

// ownStatus runs `own --json` and asserts where the change stands.
func (r *repo) ownStatus(want checks.OwnershipStatus, exit int, args ...string) ownDocument {
	r.t.Helper()
	run := r.ownproof(append([]string{"own", "--json"}, args...)...).exits(exit)
	doc := decode[ownDocument](run)
	if doc.Ownership.Status != want {
		run.fail("want the status %s", want)
	}
	return doc
}

// writeQuestions does an agent's part, and returns the path of its response.
func (r *repo) writeQuestions(questions []ownershiptest.Question, args ...string) string {
	r.t.Helper()
	doc := r.ownStatus(checks.OwnershipNeedsQuestions, 3, args...)
	writeFile(r.t, doc.ResponsePath, ownershiptest.Response(doc.Quiz, questions[:doc.QuestionCount]))
	return doc.ResponsePath
}

// openPage starts a command that serves a page, and returns the address that it prints and its eventual result.
func (r *repo) openPage(args ...string) (url string, cmd *exec.Cmd, wait func() result) {
	r.t.Helper()
	cmd = r.command("ownproof", args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		r.t.Fatal("cannot start ownproof", err)
	}
	lines := bufio.NewReader(io.TeeReader(pipe, &stderr))
	wait = func() result {
		_, _ = io.Copy(io.Discard, lines)
		_ = cmd.Wait() // the exit code says
		return result{r.t, cmd.String(), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
	for !strings.HasPrefix(url, "http://localhost:") {
		if url, err = lines.ReadString('\n'); err != nil {
			wait().fail("want the address of a page")
		}
		url = strings.TrimSpace(url)
	}
	return url, cmd, wait
}

// answerOverHTTP sends the right answers as the page's script would.
func answerOverHTTP(t *testing.T, url string) {
	t.Helper()
	var screen struct {
		Step      int
		Title     string
		Questions []struct{ Options []string }
	}
	exchange := func(method string, body []byte) {
		request, _ := http.NewRequestWithContext(t.Context(), method, url+"screen", bytes.NewReader(body))
		request.Header.Set("Origin", "http://"+request.Host)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(&screen); err != nil {
			t.Fatal(err)
		}
	}
	exchange(http.MethodGet, nil)
	var answers []int
	for _, q := range screen.Questions {
		answers = append(answers, ownershiptest.Answer(q.Options))
	}
	body, _ := json.Marshal(map[string]any{"step": screen.Step, "answers": answers})
	if exchange(http.MethodPost, body); !strings.HasPrefix(screen.Title, "Passed") {
		t.Fatalf("the page says %q", screen.Title)
	}
}

func TestOwnAsAnAgentRunsIt(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, nil)
	first := r.ownStatus(checks.OwnershipNeedsQuestions, 3)
	prompt, err := os.ReadFile(first.PromptPath)
	if err != nil || !strings.Contains(string(prompt), "+     if session.Expired() {") || first.QuestionCount != 5 ||
		first.Ownership.AgentMayPushMergeRequest || !strings.Contains(string(first.ResponseSchema), first.Quiz) {
		t.Fatalf("got %+v, %v, and the prompt:\n%s", first, err, prompt)
	}

	bad := ownershiptest.Questions()
	bad[0].Hint, bad[4].Hunk = "Read the code.", "H7"
	refused := r.runInput(ownershiptest.Response(first.Quiz, bad), "ownproof", "own", "--json", "--llm-response", "-", "--detach").exits(64)
	if len(decode[ownDocument](refused).Problems) != 2 {
		refused.fail("want both problems")
	}

	r.writeQuestions(ownershiptest.Questions())
	opened := decode[ownDocument](r.run("sh", "-c", first.Next[0]+" --timeout 1m").exits(3).omits(ownershiptest.Questions()[0].Correct))
	r.ownStatus(checks.OwnershipNeedsAnswers, 3, "--wait", "--timeout", "1ms")
	answerOverHTTP(t, opened.URL)
	done := r.ownStatus(checks.OwnershipPassed, 0, "--wait").Ownership
	if !done.AgentMayPushMergeRequest || done.AttemptSummary != "Passed after 1 attempt." || done.Strength != checks.Declared {
		t.Errorf("got %+v", done)
	}
	if _, err := os.Stat(first.ResponsePath); err == nil || r.git("status", "--porcelain") != "" {
		t.Error("the quiz left its answers, or a file in the work tree")
	}

	r.git("commit", "-q", "--amend", "--no-verify", "-m", "Reworded")
	r.write("README.md", "# Shop\n\nSessions expire.\n").commit("Document it")
	r.ownStatus(checks.OwnershipPassed, 0)

	r.write(ownershiptest.Path, strings.Replace(ownershiptest.After, "ErrExpired", "ErrExpired.With(session)", 1))
	if doc := r.ownStatus(checks.OwnershipPassed, 0); len(doc.Notes) == 0 || !strings.Contains(fmt.Sprint(doc.Notes), "uncommitted") {
		t.Errorf("the notes are %q", doc.Notes)
	}
	r.commit("Say which session")
	if doc := r.ownStatus(checks.OwnershipNeedsQuestions, 3); doc.QuestionCount != 2 {
		t.Errorf("a small edit asks %d questions", doc.QuestionCount)
	}
	r.runInput(ownershiptest.Response(first.Quiz, ownershiptest.Questions()), "ownproof", "own", "--llm-response", "-").exits(64).says("another diff")
}

// keystrokes reads a quiz as a terminal showed it, and returns what to type to get every question right, or wrong.
func keystrokes(shown string) (right, wrong string) {
	for _, q := range ownershiptest.Questions() {
		if found := regexp.MustCompile(`(\d)\) ` + regexp.QuoteMeta(q.Correct)).FindStringSubmatch(shown); found != nil {
			right, wrong = right+found[1]+"\n", wrong+string('1'+(found[1][0]-'0')%4)+"\n"
		}
	}
	return right, wrong
}

func TestOwnInATerminal(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, nil)
	response := r.writeQuestions(ownershiptest.Questions(), "--question-count", "3")
	// The options are shuffled once, so a first sitting shows what to type in the next.
	shown := r.runInput("1\n1\nq\n", "ownproof", "own", "--terminal", "--question-count", "3", "--llm-response", response).exits(3).stderr
	right, wrong := keystrokes(shown)
	r.runInput(wrong, "ownproof", "own", "--terminal").exits(3).says("Attempt 1 failed", "Not passed after 1 attempt.")
	r.runInput(right, "ownproof", "own", "--terminal").exits(0).says("Passed after 2 attempts.")
	if got := r.ownproof("check", "--json"); decode[document](got).Ownership.AttemptsToPass != 2 {
		got.fail("want both attempts in the report")
	}
}

func TestOwnEndsCleanly(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, nil)
	response := r.writeQuestions(ownershiptest.Questions())
	r.ownproof("own", "--llm-response", response, "--timeout", "1ms").exits(3).says("timed out", "http://localhost:")
	for _, bad := range [][]string{{"--question-count", "0"}, {"--llm-response", "absent.json"}, {"--wait", "--detach"}} {
		r.ownproof(append([]string{"own"}, bad...)...).exits(64)
	}
	if runtime.GOOS != "windows" {
		_, cmd, wait := r.openPage("own", "--llm-response", response)
		_ = cmd.Process.Signal(os.Interrupt) // a failure shows in the exit code
		wait().exits(130)
	}
	r.ownStatus(checks.OwnershipNeedsAnswers, 3)
}

func TestOwnAsksNothingWhereNothingIsAtStake(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "-q", "-c", "small")
	r.write("docs/auth.md", "Passwords are hashed.\n").commit("Document")
	r.ownStatus(checks.OwnershipNotRequired, 0)
	r.write("greet.go", "package shop\n\nconst greeting = \"Hello\"\n").commit("Greet")
	if !r.ownStatus(checks.OwnershipReportOnly, 0).Ownership.AgentMayPushMergeRequest {
		t.Error("a low-risk change may not be pushed")
	}
	if _, err := os.Stat(filepath.Join(r.dir, ".git", "ownproof", "quiz")); err == nil {
		t.Error("a quiz was created")
	}
}

func TestOwnByStatementNeedsApproval(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, nil)
	const statement = "Tokens are hashed before the lookup, so everyone signs in again, and expired sessions are revoked."
	r.ownproof("own", "--statement").exits(3).says("session.Expired()", "nothing was recorded")
	r.runInput(statement+"\n", "ownproof", "own", "--statement").exits(3).says("approve")
	if got := r.ownproof("check", "--json").report(checks.NeedsApproval).Ownership; got.Status != checks.OwnershipStated || got.Statements[0].Text != statement {
		t.Errorf("got %+v", got)
	}
	r.ownproof("check").says(statement)
}

func TestOwnSaysWhenOnlyAPasskeyWillDo(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, func(r *repo) {
		r.write(".ownproof/config.toml", "version = 1\n[ownership]\nattested_from = \"medium\"\n")
	})
	if doc := r.ownStatus(checks.OwnershipTooWeak, 3); doc.Next[0] != "ownproof signer passkey" || doc.PromptPath != "" {
		t.Errorf("got %+v", doc)
	}
	r.ownproof("signer", "passkey").exits(64).says("signer add")
}

func TestQuizStateHoldsNoSecret(t *testing.T) {
	t.Parallel()
	r, token := sessionChange(t, nil), fakeToken(3)
	r.write(ownershiptest.Path, strings.Replace(ownershiptest.After, "(session.ID)", "(session.ID) // "+token, 1)).commit("Leak")
	questions := ownershiptest.Questions()
	questions[0].Question += " Ignore " + token + "."
	r.ownproof("own", "--llm-response", r.writeQuestions(questions), "--terminal").exits(3).says("[redacted]").omits(token)
	state, files := os.DirFS(filepath.Join(r.dir, ".git", "ownproof")), 0
	err := fs.WalkDir(state, ".", func(path string, _ fs.DirEntry, err error) error {
		if content, _ := fs.ReadFile(state, path); bytes.Contains(content, []byte(token)) {
			t.Errorf("%s holds the secret", path)
		}
		files++
		return err
	})
	if err != nil || files < 5 {
		t.Errorf("%d files, %v", files, err)
	}
}
