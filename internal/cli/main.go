package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/render"
)

// Schema names the format of every --json document.
const Schema = "ownproof/v1"

// ExitCancelled is the exit code after Ctrl-C.
const ExitCancelled = 130

// Envelope holds the fields that every JSON document has.
type Envelope struct {
	Schema   string         `json:"schema"`
	Verdict  checks.Verdict `json:"verdict"`
	ExitCode int            `json:"exit_code"`
	Error    *Problem       `json:"error,omitempty"`
}

// Problem is why a command could not do its job, and what to do next.
type Problem struct {
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// Main runs the command that args name, and returns the exit code.
// Redact removes secrets from error messages, which can quote a user's file.
func Main(root *Command, args []string, redact func(string) string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	env := &Env{Out: render.NewPrinter(os.Stdout), Err: render.NewPrinter(os.Stderr)}
	defer func() {
		for _, undo := range slices.Backward(env.atExit) {
			undo()
		}
	}()

	in := sortArgs(root, args)
	reply, err := in.run(ctx, env)
	if reply.written && err == nil {
		return reply.exit
	}
	envelope := Envelope{Schema: Schema, Verdict: cmp.Or(reply.verdict, checks.Pass), ExitCode: reply.exit}
	if err != nil {
		verdict, hint := checks.Classify(err)
		envelope.Verdict, envelope.ExitCode = verdict, verdict.ExitCode()
		envelope.Error = &Problem{Message: redact(err.Error()), Hint: cmp.Or(hint, "mend that and try again; `ownproof doctor` checks the set-up")}
		if ctx.Err() != nil || errors.Is(err, context.Canceled) {
			envelope.Verdict, envelope.ExitCode = checks.Error, ExitCancelled
			envelope.Error = &Problem{Message: "cancelled", Hint: "run the command again when you are ready"}
		}
	}
	if env.JSON {
		document, err := reply.document(envelope)
		if err == nil {
			_, err = os.Stdout.Write(document)
		}
		if err != nil {
			env.Err.Linef("%s: cannot write the result: %s", render.Red("error"), err)
			return checks.Error.ExitCode()
		}
		return envelope.ExitCode
	}
	if reply.text != nil {
		reply.text(env.Out)
	}
	if problem := envelope.Error; problem != nil {
		env.Err.Problem(root.Name, problem.Message, problem.Hint)
	}
	return envelope.ExitCode
}

func (in invocation) run(ctx context.Context, env *Env) (reply Reply, err error) {
	// Go exits 2 on a panic, which is the code of a warning.
	defer func() {
		if cause := recover(); cause != nil {
			_, _ = os.Stderr.Write(debug.Stack())
			reply, err = Reply{}, checks.Failf(checks.Error, "this is a bug in Ownproof: please report it", "internal error: %v", cause)
		}
	}()
	err = in.parse(env)
	// A bad flag ends parsing, perhaps before --json.
	env.JSON = env.JSON || err != nil && (slices.Contains(in.flags, "--json") || slices.Contains(in.flags, "-json"))
	env.SetColor(cmp.Or(env.Color, os.Getenv("OWNPROOF_COLOR")))
	env.Out.Verbose, env.Err.Verbose = env.Verbose, env.Verbose
	if errors.Is(err, flag.ErrHelp) {
		body := struct {
			Help string `json:"help"`
		}{in.help()}
		return Say(checks.Pass, body, func(p *render.Printer) { p.Block("", body.Help) }), nil
	} else if err != nil {
		return Reply{}, err
	}
	if env.dir != "" {
		if err := os.Chdir(env.dir); err != nil {
			return Reply{}, checks.Failf(checks.Invalid, "give -C a folder that exists", "%w", err)
		}
		env.Out.Dir = env.dir
	}
	return in.command().Run(ctx, env, in.args)
}

// Document returns the JSON that --json would print for r, for commands that also write it to a file.
func (r Reply) Document() ([]byte, error) {
	return r.document(Envelope{Schema: Schema, Verdict: r.verdict, ExitCode: r.exit})
}

func (r Reply) document(envelope Envelope) ([]byte, error) {
	joined, err := json.Marshal(envelope)
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		body, err := r.body()
		if err != nil {
			return nil, err
		}
		if body[0] == '{' && len(body) > 2 {
			joined = fmt.Appendf(joined[:len(joined)-1], ",%s", body[1:])
		}
	}
	var out bytes.Buffer
	if err := json.Indent(&out, joined, "", "  "); err != nil {
		return nil, err
	}
	document := out.Bytes()
	if concealed := secrets.Conceal(out.String()); concealed != out.String() && json.Valid([]byte(concealed)) {
		document = []byte(concealed)
	}
	// A GitHub runner obeys "##[" anywhere in a line. It can only stand in a string.
	return append(bytes.ReplaceAll(document, []byte("##["), []byte(`##\u005b`)), '\n'), nil
}
