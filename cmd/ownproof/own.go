package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/quiz"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
)

const (
	// waitTimeout is below the two minutes after which agents end a shell call.
	waitTimeout     = 100 * time.Second
	detachedTimeout = time.Hour
)

// own is one run of the ownership gate.
type own struct {
	request                        gate.Request
	venue                          quiz.Venue
	response                       string
	count                          int
	worktree, offline              bool
	statement, detach, serve, wait bool

	env    *cli.Env
	person bool
	m      *local.Machine
	judged *local.Outcome
	quiz   *quiz.Quiz // nil when every file has an owner
	result ownResult
}

func ownCommand() *cli.Command {
	o := &own{}
	return &cli.Command{
		Name: "own", Summary: "Show that you understand the risky parts of this branch, in a short quiz",
		Help: "Your coding agent writes the questions. With no terminal, or with --json, this prints the path of\n" +
			"the prompt and the next command, and returns at once. At a terminal it asks stored questions, or\n" +
			"has the command under [questions] in your own config write some.",
		Flags: func(fs *flag.FlagSet) {
			rangeFlags(fs, &o.request)
			pageFlags(fs, &o.venue)
			fs.BoolVar(&o.worktree, "worktree", false, "include uncommitted work; the pass holds once it is committed")
			fs.BoolVar(&o.offline, "offline", false, "never ask the remote for other people's evidence")
			fs.StringVar(&o.response, "llm-response", "", "take the questions from `FILE`, or from standard input with -")
			fs.Func("question-count", "ask `N` questions", func(value string) (err error) {
				if o.count, err = strconv.Atoi(value); err != nil {
					return fmt.Errorf("use a number from 1 to %d", ownership.MaxQuestions)
				}
				return ownership.CheckQuestionCount("it", o.count)
			})
			fs.BoolVar(&o.venue.InTerminal, "terminal", false, "ask in the terminal instead of a browser")
			fs.BoolVar(&o.statement, "statement", false, "write an explanation instead of taking the quiz; it needs approval")
			fs.BoolVar(&o.detach, "detach", false, "serve the page in the background, and return at once with its address")
			fs.BoolVar(&o.serve, "serve", false, "print only the page's address, and serve it; this is what --detach runs")
			fs.BoolVar(&o.wait, "wait", false, "wait for a quiz that is open elsewhere to end")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			o.env, o.venue.Out, o.venue.Keyboard = env, env.Err, os.Stdin
			o.person = !env.JSON && env.Terminal() != nil // some agents run commands in a terminal, but they ask for JSON
			if err := o.checkFlags(); err != nil {
				return cli.Reply{}, err
			}
			if err := o.load(ctx); err != nil {
				return cli.Reply{}, err
			}
			if err := o.advance(ctx); err != nil {
				return cli.Reply{}, err
			}
			return o.reply()
		},
	}
}

// pageFlags declares the flags of a command that may open a page.
func pageFlags(fs *flag.FlagSet, venue *quiz.Venue) {
	fs.BoolVar(&venue.NoBrowser, "no-browser", false, "print the page's address without opening it")
	fs.IntVar(&venue.Port, "port", 0, "serve the page on `PORT` instead of a free one")
	fs.DurationVar(&venue.Timeout, "timeout", 0, "stop waiting after `TIME`, such as 90s or 5m")
}

func (o *own) checkFlags() error {
	background := o.detach || o.serve
	switch {
	case o.worktree && o.request.Head != "":
		return cli.Usagef("--worktree and --head each name the head: give one of them")
	case o.statement && (o.response != "" || background):
		return cli.Usagef("--statement replaces the quiz, so it goes with neither --llm-response nor --detach")
	case o.venue.InTerminal && (background || o.response == "-"):
		return cli.Usagef("--terminal reads answers from standard input, so it goes with neither --detach nor --llm-response -")
	case o.wait && (o.statement || o.venue.InTerminal || background || o.response != ""):
		return cli.Usagef("--wait only waits: run it after the command that opens the quiz")
	case o.venue.Timeout < 0 || o.venue.Port < 0 || o.venue.Port > 65535:
		return cli.Usagef("--timeout cannot be negative, and --port is at most 65535")
	}
	return nil
}

func (o *own) load(ctx context.Context) error {
	defer o.env.Progress("checking")()
	if o.worktree {
		o.request.Source = gate.Worktree
	}
	m, c, err := loadCase(ctx, o.env, o.request)
	if err != nil {
		return err
	}
	o.m = m
	var lookup local.Lookup
	if !o.offline {
		if lookup.Remotes, err = m.Remotes(c); err != nil {
			return err
		}
	}
	return o.judge(c, lookup)
}

func (o *own) judge(c *gate.Case, lookup local.Lookup) (err error) {
	if o.judged, err = o.m.Judge(c, lookup); err == nil {
		o.quiz, err = quiz.Begin(o.m, o.judged, o.count)
	}
	return err
}

// advance takes the change as far as the flags, and whoever is present, allow.
func (o *own) advance(ctx context.Context) error {
	q := o.quiz
	if q == nil || q.LacksPasskey {
		return nil
	}
	var err error
	if o.response != "" {
		err = o.accept()
	} else if o.person && !o.statement && !o.wait {
		writing, cancel := context.WithTimeout(ctx, cmp.Or(o.venue.Timeout, quiz.DefaultTimeout))
		defer cancel()
		err = q.Commission(writing, o.env, o.m.User.Questions)
	}
	switch {
	case err != nil || o.result.Problems != nil:
		return err
	case o.wait:
		q.Wait(ctx, cmp.Or(o.venue.Timeout, waitTimeout))
	case o.statement:
		o.venue.InTerminal = o.venue.InTerminal || !o.venue.NoBrowser && !quiz.HasBrowser()
		_, err = q.TakeStatement(ctx, o.venue)
	case q.Questions() == 0:
		return nil
	case o.detach:
		o.result.URL, err = quiz.Detach(ctx, o.serveArgs())
		return err
	case o.serve:
		signal.Ignore(syscall.SIGPIPE) // whoever read the address has gone by the end
		o.venue.Serving = func(url string) { fmt.Println(url) }
		fallthrough
	case o.person || o.response != "" || o.venue.InTerminal:
		_, err = q.Hold(ctx, o.venue)
	default:
		return nil
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	return o.judge(o.judged.Case, local.Lookup{})
}

func (o *own) accept() (err error) {
	file := os.Stdin
	if o.response != "-" {
		if file, err = os.Open(o.response); err == nil {
			defer file.Close()
		}
	}
	var response []byte
	if err == nil {
		response, err = io.ReadAll(io.LimitReader(file, ownership.MaxResponseSize+1))
	}
	if err != nil {
		return checks.Failf(checks.Invalid, "write the response first; `ownproof own --json` names the prompt", "cannot read the response: %w", err)
	}
	o.result.Problems, err = o.quiz.Accept(response)
	return err
}

// sameQuiz lists the flags with which another run finds this quiz.
func (o *own) sameQuiz() []string {
	args := requestFlags(o.request)
	if o.env.ConfigFile != "" {
		args = append(args, "--config", o.env.ConfigFile)
	}
	if o.count > 0 {
		args = append(args, "--question-count", strconv.Itoa(o.count))
	}
	return args
}

func (o *own) serveArgs() []string {
	return slices.Concat([]string{"own", "--serve", "--offline"}, o.sameQuiz(), []string{
		"--no-browser=" + strconv.FormatBool(o.venue.NoBrowser), "--port=" + strconv.Itoa(o.venue.Port),
		"--timeout=" + cmp.Or(o.venue.Timeout, detachedTimeout).String(),
	})
}
