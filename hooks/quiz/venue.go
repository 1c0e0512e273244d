package quiz

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
)

// DefaultTimeout is how long a person has, unless the [Venue] says otherwise.
const DefaultTimeout = 15 * time.Minute

// Venue is where a person is met. Only Out has to be set.
type Venue struct {
	// Out gets the page's address and, in a terminal, the questions.
	Out *render.Printer
	// Keyboard is the person's terminal, or nil if nobody is at one.
	Keyboard io.Reader
	// InTerminal asks at the Keyboard instead of in a browser. A passkey needs a browser all the same.
	InTerminal bool
	NoBrowser  bool // print the address, and open nothing
	Port       int
	Timeout    time.Duration
	// Serving, if set, is given the page's address instead of Out.
	Serving func(url string)
}

// The ways in which a sitting ends without a result.
var (
	errDeclined = errors.New("was closed without an answer")
	errTimedOut = errors.New("timed out waiting for an answer")
)

// sitting is one exchange with a person. The page is served from when it is first needed.
type sitting struct {
	Venue
	page     *page
	terminal *terminal
}

// sit runs an exchange within the time limit, and ends it with the screen that it returns.
func (v Venue) sit(ctx context.Context, exchange func(context.Context, *sitting) (screen, error)) error {
	if v.Timeout <= 0 {
		v.Timeout = DefaultTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, v.Timeout, errTimedOut)
	defer cancel()
	s := &sitting{Venue: v}
	if v.Keyboard != nil && v.InTerminal {
		s.terminal = &terminal{out: v.Out, in: v.Keyboard}
	}
	last, err := exchange(ctx, s)
	if err != nil {
		last = screen{Kind: stoppedScreen, Title: "Nothing was recorded", Lead: "You can close this tab, and run the command again when you are ready."}
	}
	if s.page != nil {
		s.page.close(last)
	}
	return err
}

func (s *sitting) ask(ctx context.Context, shown screen) (r reply, err error) {
	if s.terminal != nil && shown.Passkey == nil {
		return s.terminal.ask(ctx, shown)
	}
	if s.page == nil {
		if s.page, err = newPage(s.Port); err != nil {
			return reply{}, err
		}
		s.announce(shown)
	}
	if r, err = s.page.ask(ctx, shown); r.Cancel {
		return reply{}, errDeclined
	}
	return r, err
}

func (s *sitting) announce(first screen) {
	url := s.page.url()
	if !s.NoBrowser {
		openBrowser(url)
	}
	if s.Serving != nil {
		s.Serving(url)
		return
	}
	s.Out.Linef("%s", render.Bold(first.Title))
	s.Out.Linef("  %s", render.Cyan(url))
	if first.Kind == quizScreen && !HasBrowser() {
		s.Out.Linef("  With no browser at hand, run %s instead.", render.Bold("ownproof own --terminal"))
	}
	if os.Getenv("SSH_CONNECTION") != "" {
		port := strings.TrimPrefix(s.page.host, "localhost:")
		s.Out.Linef("  To reach it over SSH, forward the port: %s", render.Bold("ssh -N -L "+port+":localhost:"+port+" HOST"))
	}
	s.Out.Linef("  %s", render.Dim("Waiting for up to "+strings.Replace(s.Timeout.Round(time.Second).String(), "m0s", "m", 1)+". Ctrl-C cancels."))
}

// HasBrowser reports whether a page opened here would be in front of the person.
func HasBrowser() bool { return browserCommand() != nil }

func browserCommand() []string {
	if chosen := strings.Fields(os.Getenv("BROWSER")); len(chosen) > 0 {
		if _, err := exec.LookPath(os.Getenv("BROWSER")); err == nil {
			return []string{os.Getenv("BROWSER")} // a path, perhaps with spaces
		}
		return chosen
	}
	switch {
	case os.Getenv("SSH_CONNECTION") != "":
		return nil
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("WSL_DISTRO_NAME") != "":
		return []string{"explorer.exe"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}

// openBrowser is a courtesy: the address is always given too.
func openBrowser(url string) {
	command := browserCommand()
	if command == nil {
		return
	}
	cmd := exec.Command(command[0], append(command[1:], url)...)
	cmd.SysProcAttr = apart() // so that Ctrl-C here does not close the browser
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}

// excuse turns a sitting's quiet endings into a notice, for callers that report where things stand anyway.
func (v Venue) excuse(err error) error {
	if errors.Is(err, errDeclined) || errors.Is(err, errTimedOut) {
		v.Out.Linef("%s", render.Yellow("The quiz "+err.Error()+"; nothing was recorded."))
		return nil
	}
	return err
}

// unanswered gives a sitting's quiet endings a verdict, for callers that cannot go on without the answer.
func unanswered(err error) error {
	if errors.Is(err, errDeclined) || errors.Is(err, errTimedOut) {
		return checks.Failf(checks.Error, "run the command again, with the passkey at hand", "the passkey page %w", err)
	}
	return err
}
