package agents

import "github.com/ownproof/ownproof/internal/shell"

// IsAgentFile reports whether an agent reads a file at that path.
func IsAgentFile(file string) bool {
	_, found := locate(file, false)
	return found
}

// Download is a package, image or repository that starting a server fetches and runs.
type Download struct {
	Program string // the one that fetches it, such as "npx"
	Spec    string // as written; it may hold a secret
	Name    string
	Version string
}

// Downloads lists what s's command fetches.
func (s Server) Downloads() []Download {
	if s.Command == "" {
		return nil
	}
	var downloads []Download
	for _, c := range shell.ParseArgv(append([]string{s.Command}, s.Args...)) {
		for _, p := range fetchedBy(c) {
			downloads = append(downloads, Download{c.Name, p.spec, p.name, p.version})
		}
	}
	return downloads
}
