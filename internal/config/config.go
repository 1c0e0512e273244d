// Package config reads and writes the repository's and the user's settings files.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/semver"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/version"
)

// The repository's files, and the largest that is read.
const (
	Path        = engine.RulesDir + "/config.toml"
	SignersPath = engine.RulesDir + "/signers.toml"
	PolicyDir   = engine.RulesDir + "/policy"
	MaxSize     = 10 << 20
)

// Format is the version of the config and signers files that this release writes.
const Format = 1

// Config is .ownproof/config.toml.
type Config struct {
	Header
	// Repository is a random id that forks and mirrors share. Evidence names it.
	Repository string `toml:"repository" json:"repository"`
	// Target is the branch that changes merge into, if not the default one.
	Target string `toml:"target" json:"target"`
	Forge  Forge  `toml:"forge" json:"forge"`
	engine.Settings
	Personal
}

// Forge is the [forge] table: what the server check takes the forge's word for.
type Forge struct {
	// Reviews lets a maintainer's review of the very head commit count as their approval.
	Reviews bool `toml:"reviews" json:"reviews"`
	// AuthorKeys accepts, for ownership alone, the SSH signing keys that the forge publishes for the author.
	AuthorKeys bool `toml:"author_keys" json:"author_keys"`
}

// Header is what any release can read of a file from any other.
type Header struct {
	Version    int    `toml:"version" json:"version"`
	MinVersion string `toml:"min_version,omitempty" json:"min_version,omitempty"`
}

// Personal holds the settings that never affect a verdict. The user's file may set them too.
type Personal struct {
	Output Output          `toml:"output" json:"output"`
	Run    action.Settings `toml:"run" json:"run"`
}

// Output is the [output] table.
type Output struct {
	Color   string `toml:"color" json:"color"` // auto, always or never
	Verbose bool   `toml:"verbose" json:"verbose"`
}

// DefaultPersonal is what applies when neither file says otherwise.
func DefaultPersonal() Personal {
	return Personal{
		Output: Output{Color: "auto"},
		Run:    action.DefaultSettings(),
	}
}

func (p Personal) validate() []error {
	var problems []error
	if !slices.Contains([]string{"auto", "always", "never"}, p.Output.Color) {
		problems = append(problems, fmt.Errorf("output.color is auto, always or never, not %q", p.Output.Color))
	}
	if err := p.Run.Validate(); err != nil {
		problems = append(problems, fmt.Errorf("run.%w", err))
	}
	return problems
}

// Default is the config of a repository that has none.
func Default(personal Personal) Config {
	return Config{Header: Header{Version: Format}, Settings: engine.DefaultSettings(), Personal: personal}
}

// Parse reads a config over the defaults and the user's personal settings. Errors call it name.
func Parse(name string, data []byte, personal Personal) (Config, error) {
	config := Default(personal)
	config.Run = personal.Run.Clone() // decoding writes into the lists
	if err := decode(name, data, &config, &config.Header); err != nil {
		return Default(personal), err
	}
	config.Tests.Files = config.Risk.Settings
	if err := invalid(name, append(config.Validate(), config.validate()...)); err != nil {
		return Default(personal), err
	}
	return config, nil
}

const mendHint = "mend the file, then run `ownproof config validate`"

// ErrTooOld is wrapped when a file asks for a newer release.
var ErrTooOld = errors.New("this is Ownproof " + version.Number)

// decode fills into, which holds header, and refuses unknown keys. A file from
// a newer release asks for an upgrade instead of listing what this one lacks.
func decode[T any](name string, data []byte, into *T, header *Header) error {
	data = text.Decode(data)
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(into)
	if err != nil {
		_ = toml.Unmarshal(data, header) // the first error is the one to report
	}
	least := "v" + strings.TrimPrefix(header.MinVersion, "v")
	switch {
	case header.Version > Format:
		return checks.Failf(checks.Invalid, "upgrade Ownproof", "%s has format version %d, and %w, which reads up to %d", name, header.Version, ErrTooOld, Format)
	case semver.Compare(least, "v"+version.Number) > 0:
		return checks.Failf(checks.Invalid, "upgrade Ownproof", "%s needs Ownproof %s or later, and %w", name, header.MinVersion, ErrTooOld)
	case header.MinVersion != "" && !semver.IsValid(least):
		return invalid(name, []error{fmt.Errorf("min_version is a version such as %q, not %q", version.Number, header.MinVersion)})
	case err == nil:
		return nil
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var problems []error
		for _, key := range unknown.Errors {
			line, _ := key.Position()
			problems = append(problems, fmt.Errorf("%s:%d: unknown key %q", name, line, strings.Join(key.Key(), ".")))
		}
		return checks.Failf(checks.Invalid, "check the spelling against `ownproof config show`", "%w", errors.Join(problems...))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		name = fmt.Sprintf("%s:%d", name, line)
	}
	return checks.Failf(checks.Invalid, mendHint, "%s: %s", name, withoutGoNames(strings.TrimPrefix(err.Error(), "toml: ")))
}

// withoutGoNames rewords the decoder's "cannot decode TOML string into struct field a.B.C of type int".
func withoutGoNames(message string) string {
	rest, mismatch := strings.CutPrefix(message, "cannot decode TOML ")
	got, rest, _ := strings.Cut(rest, " into ")
	if !mismatch {
		return message
	}
	want := rest[strings.LastIndexByte(rest, ' ')+1:]
	switch {
	case want == "bool":
		want = "; write true or false, without quotes"
	case strings.HasPrefix(want, "int"), strings.HasPrefix(want, "float"):
		want = "; write a number, without quotes"
	case strings.HasPrefix(want, "[]"):
		want = "; write a list, in square brackets"
	case want == "string":
		want = "; write it in quotes"
	default:
		want = ""
	}
	return "this key takes no " + got + want
}

func invalid(name string, problems []error) error {
	var lines []string
	for _, problem := range problems {
		if problem != nil {
			lines = append(lines, name+": "+problem.Error())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return checks.Failf(checks.Invalid, mendHint, "%s", strings.Join(lines, "\n"))
}
