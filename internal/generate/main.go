// Command generate writes the files that follow from the code: the JSON Schemas and the rule reference.
package main

//go:generate go run .

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/safefile"
)

// root is the top of the repository, from this folder.
const root = "../.."

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write() error {
	files, err := generate()
	if err != nil {
		return err
	}
	for path, data := range files {
		if err := safefile.Write(filepath.Join(root, path), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each file by its path from the root.
func generate() (map[string][]byte, error) {
	files, err := schemas()
	if err != nil {
		return nil, err
	}
	files["docs/rules.md"], err = ruleReference(engine.Catalogue())
	return files, err
}
