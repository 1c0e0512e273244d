// Package checks holds the types that every check shares: the [Change] under
// judgement, the [Finding] a [Rule] produces, the [Evidence] that vouches for
// the change and the [Report] that sums it up. It imports no check.
//
// A check is a pure function. It reads no clock, network, environment or work
// tree, and gives the same result in the same order on every machine.
package checks

import (
	"errors"
	"fmt"
	"slices"
)

// Verdict is the outcome of a command.
type Verdict string

// The verdicts. Each has a fixed exit code.
const (
	Pass          Verdict = "pass"
	Warn          Verdict = "warn"
	NeedsApproval Verdict = "approval"
	Block         Verdict = "block"
	Unverified    Verdict = "unverified"
	Unsupported   Verdict = "unsupported"
	Invalid       Verdict = "invalid"
	Error         Verdict = "error"
)

// ExitCode is the process status that stands for v.
func (v Verdict) ExitCode() int {
	switch v {
	case Pass:
		return 0
	case Warn:
		return 2
	case NeedsApproval, Block:
		return 3
	case Unverified:
		return 4
	case Unsupported:
		return 5
	case Invalid:
		return 64
	case Error:
	}
	return 1
}

var verdictOrder = []Verdict{Pass, Warn, NeedsApproval, Block, Unverified, Unsupported, Invalid, Error}

// AtLeast reports whether v is as bad as other, or worse.
func (v Verdict) AtLeast(other Verdict) bool {
	return slices.Index(verdictOrder, v) >= slices.Index(verdictOrder, other)
}

// Worse returns the worse of two verdicts.
func (v Verdict) Worse(other Verdict) Verdict {
	if v.AtLeast(other) {
		return v
	}
	return other
}

// Failure is an error that knows its verdict and the user's next step.
// Any other error has the verdict [Error].
type Failure struct {
	Verdict Verdict
	Hint    string
	Err     error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Failf builds a [Failure]. The message names the cause, the hint what to do about it.
func Failf(verdict Verdict, hint, format string, args ...any) error {
	return &Failure{Verdict: verdict, Hint: hint, Err: fmt.Errorf(format, args...)}
}

// Classify returns the verdict and hint that err carries.
func Classify(err error) (verdict Verdict, hint string) {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Verdict, f.Hint
	}
	return Error, ""
}
