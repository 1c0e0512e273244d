package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/ownproof/ownproof/internal/render"
)

// Env is the process's surroundings and the flags that every command has.
// The working directory is already the one that -C named.
type Env struct {
	JSON       bool
	Verbose    bool
	ConfigFile string // --config
	Color      string // --color; empty when not given

	// Out is for results, and is not to be used under --json. Err is for notices and progress.
	Out, Err *render.Printer

	dir    string
	atExit []func()
}

func (e *Env) declare(fs *flag.FlagSet) {
	fs.BoolVar(&e.JSON, "json", false, "print one JSON document")
	fs.BoolVar(&e.Verbose, "verbose", false, "list everything that is otherwise folded")
	fs.StringVar(&e.dir, "C", "", "run in `DIR`")
	fs.StringVar(&e.ConfigFile, "config", "", "preview the settings in `FILE` instead of the target's")
	fs.StringVar(&e.Color, "color", "", "use colour: `auto`, always or never")
}

// AtExit runs undo once the reply is printed.
func (e *Env) AtExit(undo func()) { e.atExit = append(e.atExit, undo) }

// SetColor applies "always", "never", or for any other mode colour on a terminal unless NO_COLOR is set.
func (e *Env) SetColor(mode string) {
	wanted := func(f *os.File) bool {
		auto := mode != "never" && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		return mode == "always" || auto && IsTerminal(f)
	}
	e.Out.Color, e.Err.Color = wanted(os.Stdout), wanted(os.Stderr)
}

// ChildOutput is where a child's standard output belongs: under --json, stdout holds only the document.
func (e *Env) ChildOutput() io.Writer {
	if e.JSON {
		return os.Stderr
	}
	return os.Stdout
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Terminal is where a person can be asked something, even when stdin is taken, as in a hook.
type Terminal struct{ In, Out *os.File }

// Terminal returns the person's terminal, or nil if nobody is watching one.
// Agents and editors capture stderr, which is how they are told apart.
func (e *Env) Terminal() *Terminal {
	if !IsTerminal(os.Stderr) || os.Getenv("CI") != "" {
		return nil
	}
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	in, err := os.OpenFile(device, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	e.AtExit(func() { _ = in.Close() })
	return &Terminal{In: in, Out: os.Stderr}
}

// Progress shows label and the time taken on a terminal, once the work proves slow. Call done when it ends.
func (e *Env) Progress(label string) (done func()) {
	if !IsTerminal(os.Stderr) {
		return func() {}
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		start, tick := time.Now(), time.NewTicker(500*time.Millisecond)
		defer tick.Stop()
		for erase := ""; ; erase = "\r\x1b[K" {
			select {
			case <-stop:
				fmt.Fprint(os.Stderr, erase)
				return
			case <-tick.C:
				fmt.Fprintf(os.Stderr, "\r%s… %.0fs", label, time.Since(start).Seconds())
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
}
