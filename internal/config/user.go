package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// User is the user's own config.toml. A repository can set none of it but [Personal].
type User struct {
	Header
	Personal
	Signing   bundle.SigningSettings `toml:"signing" json:"signing"`
	Questions ownership.Writer       `toml:"questions" json:"questions"`

	// Dir is the user's Ownproof folder; empty when there is no home folder.
	Dir string `toml:"-" json:"-"`
}

// DefaultUser is the settings of a user who has no file.
func DefaultUser() User {
	return User{
		Header:   Header{Version: Format},
		Personal: DefaultPersonal(),
		Signing:  bundle.DefaultSigningSettings(),
	}
}

// LoadUser reads the user's settings. Having none, or no home folder, is fine.
func LoadUser() (User, error) {
	user := DefaultUser()
	if dir, err := os.UserConfigDir(); err == nil {
		user.Dir = filepath.Join(dir, "ownproof")
	} else {
		return user, nil
	}
	path := filepath.Join(user.Dir, "config.toml")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return user, nil
	} else if err != nil {
		return user, err
	}
	if err := decode(path, data, &user, &user.Header); err != nil {
		return user, err
	}
	return user, invalid(path, append(user.validate(), user.Signing.Validate(), user.Questions.Validate()))
}

// ApplyEnv lays the OWNPROOF_* variables over p.
func (p *Personal) ApplyEnv() error {
	var problems []error
	if color := os.Getenv("OWNPROOF_COLOR"); color != "" {
		p.Output.Color = color
	}
	if value := os.Getenv("OWNPROOF_VERBOSE"); value != "" {
		var err error
		if p.Output.Verbose, err = strconv.ParseBool(value); err != nil {
			problems = append(problems, fmt.Errorf("OWNPROOF_VERBOSE is true or false, not %q", value))
		}
	}
	p.Run.Policy = cmp.Or(os.Getenv("OWNPROOF_POLICY"), p.Run.Policy)
	for name, limit := range map[string]*int64{"OWNPROOF_TIMEOUT_MS": &p.Run.TimeoutMS, "OWNPROOF_MAX_OUTPUT_BYTES": &p.Run.MaxOutputBytes} {
		if value := os.Getenv(name); value != "" {
			var err error
			if *limit, err = strconv.ParseInt(value, 10, 64); err != nil {
				problems = append(problems, fmt.Errorf("%s is a whole number, not %q", name, value))
			}
		}
	}
	return invalid("the environment", append(problems, p.validate()...))
}
