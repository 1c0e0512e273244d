// Package ownership decides whether a person vouches for the risky files of a
// change. It also writes the prompt from which an agent makes the quiz, and
// validates the questions that come back.
package ownership

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

// Mode says what a change without an owner meets.
type Mode string

// The modes.
const (
	Block      Mode = "block"
	Warn       Mode = "warn"
	ReportOnly Mode = "report_only"
)

// Never is the level that no change reaches.
const Never checks.Severity = "never"

// MaxQuestions is the longest quiz.
const MaxQuestions = 12

// The bounds of a written statement, in characters.
const (
	MinStatement = 80
	MaxStatement = 4000
)

// Settings is the [ownership] table.
type Settings struct {
	// Mode applies everywhere: in hooks, in `check` and on the server.
	Mode Mode `toml:"mode" json:"mode"`
	// Local set to [Warn] lets pre-push send an unowned branch other than the target.
	Local Mode `toml:"local" json:"local"`
	// RequiredFrom is the lowest risk at which a change needs an owner.
	RequiredFrom checks.Severity `toml:"required_from" json:"required_from"`
	// AttestedFrom is the lowest risk at which only a passkey-backed record counts, or [Never].
	AttestedFrom  checks.Severity `toml:"attested_from" json:"attested_from"`
	QuestionCount int             `toml:"question_count" json:"question_count"`
	// QuestionCountByRisk overrides QuestionCount for the levels that it names.
	QuestionCountByRisk map[checks.Severity]int `toml:"question_count_by_risk,omitempty" json:"question_count_by_risk,omitempty"`
}

// DefaultSettings asks five questions from medium risk up.
func DefaultSettings() Settings {
	return Settings{Mode: Block, Local: Block, RequiredFrom: checks.Medium, AttestedFrom: Never, QuestionCount: 5}
}

// Validate names every setting that is wrong.
func (s Settings) Validate() error {
	levels := []checks.Severity{checks.Low, checks.Medium, checks.High, checks.Critical}
	problems := []error{
		oneOf("mode", s.Mode, Block, Warn, ReportOnly),
		oneOf("local", s.Local, Block, Warn),
		oneOf("required_from", s.RequiredFrom, levels...),
		oneOf("attested_from", s.AttestedFrom, append(levels, Never)...),
		CheckQuestionCount("ownership.question_count", s.QuestionCount),
	}
	for _, level := range slices.Sorted(maps.Keys(s.QuestionCountByRisk)) {
		problems = append(problems, oneOf("question_count_by_risk", level, levels...),
			CheckQuestionCount("ownership.question_count_by_risk."+string(level), s.QuestionCountByRisk[level]))
	}
	return errors.Join(problems...)
}

func oneOf[T ~string](key string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("ownership.%s has %q; use one of %q", key, value, allowed)
}

// CheckQuestionCount refuses a count that no quiz can have. The name is that of the setting or flag.
func CheckQuestionCount(name string, count int) error {
	if count < 1 || count > MaxQuestions {
		return fmt.Errorf("%s is %d; use a number from 1 to %d", name, count, MaxQuestions)
	}
	return nil
}

// Questions is how many questions a first quiz asks at this level of risk.
func (s Settings) Questions(level checks.Severity) int {
	if count, set := s.QuestionCountByRisk[level]; set {
		return count
	}
	return s.QuestionCount
}

// DemandsPasskey reports whether only attested records count at this level of risk.
func (s Settings) DemandsPasskey(level checks.Severity) bool {
	return s.AttestedFrom != Never && level.AtLeast(s.AttestedFrom)
}

func (s Settings) gates(level checks.Severity) bool {
	return s.Mode != ReportOnly && (level.AtLeast(s.RequiredFrom) || s.DemandsPasskey(level))
}
