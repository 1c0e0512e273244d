package git

import (
	"fmt"
	"slices"
	"strings"
)

// Setting is one line of git's configuration. Section and name are lowercase in Key.
type Setting struct {
	Scope, Key, Value string
}

// Config is git's whole configuration, in the order in which it applies.
type Config []Setting

// Config asks git once.
func (r *Repo) Config() (Config, error) { return r.config() }

func (r *Repo) readConfig() (Config, error) {
	out, err := r.Run("config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, err
	}
	var config Config
	for pair := range slices.Chunk(fields(out), 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		config = append(config, Setting{Scope: pair[0], Key: key, Value: value})
	}
	return config, nil
}

// Find returns the setting in force for key.
func (c Config) Find(key string) (Setting, bool) {
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting, true
		}
	}
	return Setting{}, false
}

// Value returns the value in force for key, or "".
func (c Config) Value(key string) string {
	setting, _ := c.Find(key)
	return setting.Value
}

// Subsections lists each X for which "<section>.X.<name>" is set.
func (c Config) Subsections(section, name string) []string {
	var found []string
	for _, setting := range c {
		rest, inSection := strings.CutPrefix(setting.Key, section+".")
		if sub, named := strings.CutSuffix(rest, "."+name); inSection && named && !slices.Contains(found, sub) {
			found = append(found, sub)
		}
	}
	return found
}

// Remotes lists the configured remotes.
func (c Config) Remotes() []string { return c.Subsections("remote", "url") }

// PushURLs returns where a push to remote goes. What is not a remote's name is a URL already.
func (r *Repo) PushURLs(remote string) ([]string, error) {
	config, err := r.Config()
	if err != nil || !slices.Contains(config.Remotes(), remote) {
		return []string{remote}, err
	}
	urls, err := r.Line("remote", "get-url", "--push", "--all", "--", remote)
	return strings.Split(urls, "\n"), err
}

// Version returns git's major and minor version as one number: 239 for 2.39.
func (r *Repo) Version() (int, error) {
	line, err := r.Line("version")
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(line, "git version %d.%d", &major, &minor)
	}
	return major*100 + minor, err
}
