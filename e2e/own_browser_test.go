//go:build integration

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// browser is a tab of a real Chromium, with a virtual authenticator that verifies its user.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox)...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900))
	if _, err = chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{}); err == nil {
		_, err = chromedp.Call(ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// shows waits for an element, and asserts that the page then displays each text.
func (b *browser) shows(selector string, texts ...string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
	page := evaluate[string](b, "document.body.innerText")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.t.Fatalf("%q is not on the page:\n%s", text, page)
		}
	}
}

func (b *browser) confirm() { b.do(chromedp.Click(chromedp.CSS("button.primary"))) }

// answer takes the quiz by keyboard alone, and gets the first few questions wrong.
func (b *browser) answer(wrong int) {
	b.t.Helper()
	var keys string
	for i, options := range evaluate[[][]string](b, `[...document.querySelectorAll("fieldset")].map((set) =>
		[...set.querySelectorAll(".option span")].map((span) => [...span.childNodes].map((node) =>
			node.tagName ? "\x60" + node.textContent + "\x60" : node.textContent).join("")))`) {
		choice := ownershiptest.Answer(options)
		if i < wrong {
			choice = (choice + 1) % len(options)
		}
		keys += fmt.Sprint(choice + 1)
	}
	b.do(chromedp.KeyEvent(keys + "\r"))
}

func TestQuizInABrowser(t *testing.T) {
	b := newBrowser(t)
	const markup = `<img src=x onerror="document.title='run'">`
	r := sessionChange(t, func(r *repo) { r.ownproof("init").exits(0) })
	r.write("auth/z"+markup+".go", "package auth\n\nvar banner = `</td><script>document.title='run'</script>`\n").commit("Add a banner")
	questions := ownershiptest.Questions()
	questions[2].Hunk, questions[2].Quote, questions[2].Question = "H2", "var banner", "Does the banner "+markup+" matter if `Revoke` fails?"
	r.run("git", "push", "origin", "expiry").exits(1).says("ownproof own")

	url, _, wait := r.openPage("own", "--json", "--llm-response", r.writeQuestions(questions))
	b.do(chromedp.Navigate(url))
	b.shows(".quoted", "Does the banner "+markup, "auth/z"+markup+".go", "</td><script>", "Hint: Read the block")
	if !evaluate[bool](b, `document.title !== "run" && !document.querySelector("main img, main script") &&
		performance.getEntriesByType("resource").every((asset) => asset.name.startsWith(location.origin))`) {
		t.Error("the page ran a file's markup, or loaded something from elsewhere")
	}
	b.do(chromedp.KeyEvent("h"), chromedp.WaitNotVisible(chromedp.CSS("#hint-0")), chromedp.EmulateViewport(360, 800))
	if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 360 {
		t.Errorf("a narrow window scrolls sideways, to %d pixels", width)
	}

	b.answer(1)
	b.shows("[role=alert]", "Attempt 1 failed")
	b.do(chromedp.Click(chromedp.CSS(".actions button:nth-child(2)")))
	b.shows(".bar", "0 of 5 answered")
	b.answer(0)
	b.shows("[data-kind=done]", "Passed after 2 attempts.")
	wait().exits(0).says("Passed after 2 attempts.")

	r.git("push", "origin", "expiry")
	if got := serverOwnership(r, 0); got.AttemptSummary != "Passed after 2 attempts." || got.Strength != checks.Declared {
		t.Errorf("the server says %+v", got)
	}
}

// serverOwnership checks the pushed branch in a fresh clone.
func serverOwnership(r *repo, exit int) checks.Ownership {
	r.t.Helper()
	return decode[document](checkExpiry(r).exits(exit)).Ownership
}

func checkExpiry(r *repo, more ...string) result {
	r.t.Helper()
	return newPerson(r.t, "ci").clone(r.origin()).run("ownproof-check",
		append([]string{"--json", "--base", "origin/main", "--head", "origin/expiry", "--remote", r.origin()}, more...)...)
}

// replay signs, with the laptop's key, a record that differs from the latest one but carries its assertion.
func replay(r *repo) (evidence string) {
	r.t.Helper()
	evidence = filepath.Join(tempDir(r.t), "evidence.json")
	r.ownproof("bundle", "-o", evidence).exits(0)
	statement := orFatal(bundle.Verify(orFatal(os.ReadFile(evidence))(r.t), bundle.Trust{}))(r.t).Statement
	statement.Ownership[0].Attempts = 1
	signer := orFatal(bundle.Open(r.t.Context(), bundle.DefaultSigningSettings(), filepath.Join(r.home, ".config", "ownproof")))(r.t)
	writeFile(r.t, evidence, string(orFatal(bundle.Sign(r.t.Context(), signer, statement))(r.t)))
	return evidence
}

func TestPasskeyInABrowser(t *testing.T) {
	b := newBrowser(t)
	r := sessionChange(t, func(r *repo) { r.ownproof("init").exits(0) })
	takeQuiz := func(failFirst bool) (wait func() result) {
		url, _, wait := r.openPage("own", "--json", "--llm-response", r.writeQuestions(ownershiptest.Questions()))
		b.do(chromedp.Navigate(url))
		b.shows("fieldset")
		if failFirst {
			b.answer(5)
			b.shows("[role=alert]")
			b.do(chromedp.Focus(chromedp.CSS("[type=radio]")))
		}
		b.answer(0)
		return wait
	}
	takeQuiz(false)().exits(0)
	r.git("push", "origin", "expiry")

	r.git("switch", "-q", "main")
	url, _, wait := r.openPage("signer", "passkey")
	b.do(chromedp.Navigate(url))
	b.shows("[data-kind=enrol]", "alice")
	b.confirm()
	b.shows("[data-kind=done]", "Passkey created")
	wait().exits(0)
	r.commit("Enrol a passkey")
	r.git("push", "-q", "--no-verify")
	r.git("switch", "-q", "expiry")

	// The pass from before has no assertion, and no longer counts.
	if got := serverOwnership(r, 4); got.Status != checks.OwnershipMissing {
		t.Errorf("the server says %+v", got)
	}
	wait = takeQuiz(true)
	b.shows("[data-kind=assert]", ownershiptest.Path)
	b.confirm()
	b.shows("[data-kind=done]", "Passed")
	wait().exits(0)
	checkExpiry(r, "--evidence", replay(r)).exits(4).says("vouched for another record")
	r.git("push", "origin", "expiry")
	if got := serverOwnership(r, 0); got.Strength != checks.Attested || got.AttemptsToPass != 2 {
		t.Errorf("the server says %+v", got)
	}

	r.write(".ownproof/config.toml", r.read(".ownproof/config.toml")+"\n[ownership]\nquestion_count = 3\n").commit("Ask less")
	r.git("push", "origin", "expiry")
	checkExpiry(r).exits(3)
	url, _, wait = r.openPage("approve", "--reason", "Three are enough")
	b.do(chromedp.Navigate(url))
	b.shows("[data-kind=assert]", "Three are enough")
	b.confirm()
	wait().exits(0)
	if got := checkExpiry(r).exits(0); !slices.ContainsFunc(decode[document](got).Findings, func(f checks.Finding) bool {
		return f.Waiver != nil && f.Waiver.Strength == checks.Attested
	}) {
		got.fail("want an attested approval")
	}
}

func TestStatementInABrowser(t *testing.T) {
	b, r := newBrowser(t), sessionChange(t, nil)
	url, _, wait := r.openPage("own", "--json", "--statement", "--no-browser")
	b.do(chromedp.Navigate(url))
	b.shows("textarea", "session.Expired()")
	b.do(chromedp.SendKeys(chromedp.CSS("textarea"), "Tokens are hashed before the lookup."))
	b.confirm()
	b.shows("[role=alert]", "Write between")
	b.do(chromedp.SendKeys(chromedp.CSS("textarea"), " Everyone signs in again, and expired sessions are revoked."))
	b.confirm()
	b.shows("[data-kind=done]", "Statement recorded")
	wait().exits(3).says(`"verdict": "approval"`, "Tokens are hashed before the lookup. Everyone")
}
