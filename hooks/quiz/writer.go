package quiz

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/text"
)

const writerHint = "mend [questions] in your own config, ask your agent to run `ownproof own`, or use `ownproof own --statement`"

// Commission has the user's own command write the questions, and hands it the problems of each response
// that is refused. It does nothing if there are questions already, or there is no command.
func (q *Quiz) Commission(ctx context.Context, env *cli.Env, writer ownership.Writer) error {
	const rounds = 3
	argv := writer.Argv()
	if q.paper != nil || len(argv) == 0 {
		return nil
	}
	defer env.Progress(text.Visible(argv[0]) + " is writing the questions")()
	request, listed := q.Brief.Prompt(), ""
	for range rounds {
		response, err := runWriter(ctx, argv, request)
		if err != nil {
			return err
		}
		problems, err := q.Accept(response)
		if err != nil || problems == nil {
			return err
		}
		listed = ownership.List(problems)
		request = fmt.Sprintf("%s\nYou replied:\n\n%s\n\nMend these problems, and send the whole JSON again:\n%s\n", q.Brief.Prompt(), response, listed)
	}
	return checks.Failf(checks.Error, writerHint, "%s wrote no usable questions in %d tries:%s", argv[0], rounds, listed)
}

// runWriter runs in an empty folder, so that the agent loads none of the repository's settings or hooks.
func runWriter(ctx context.Context, argv []string, request string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "ownproof-writer-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	stdout, stderr := capped{limit: ownership.MaxResponseSize + 1}, capped{limit: ownership.MaxResponseSize}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, git.ScrubbedEnv(), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(request), &stdout, &stderr
	if err := cmd.Run(); ctx.Err() != nil {
		return nil, checks.Failf(checks.Error, writerHint, "%s did not write the questions in time: %w", argv[0], ctx.Err())
	} else if err != nil {
		said := bytes.TrimSpace(append(stdout.kept, stderr.kept...))
		lastLine := said[bytes.LastIndexByte(said, '\n')+1:]
		return nil, checks.Failf(checks.Error, writerHint, "%s could not write the questions: %w\n%s", argv[0], err, text.Clip(string(lastLine), 400))
	}
	return stdout.kept, nil
}

// capped keeps the start of what is written to it.
type capped struct {
	kept  []byte
	limit int
}

func (c *capped) Write(p []byte) (int, error) {
	c.kept = append(c.kept, p[:min(len(p), c.limit-len(c.kept))]...)
	return len(p), nil
}
