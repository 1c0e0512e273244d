package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

func (k *classifier) fileOperands(c *Command) {
	at := slices.IndexFunc(filePrograms, func(p fileProgram) bool { return wordlist.Has(p.names, c.Name) })
	if wordlist.Has(forges, c.Name) {
		k.forgeOperands(c)
		return
	}
	if at < 0 {
		k.otherOperands(c)
		return
	}
	p := filePrograms[at]
	a := Split(c.Args, p.valued+" "+p.pattern)
	if a.Has(p.pattern) || c.Name == "chmod" && len(a.Operands) == 1 { // in chmod -x FILE the mode looks like an option
		p.skip = 0
	}
	if wordlist.Has("sed yq", c.Name) && a.Has("-i --in-place") {
		p.kind = checks.FSWrite
	}
	files := a.Operands[min(p.skip, len(a.Operands)):]
	var target string
	if folders := a.Values("-t --target-directory"); p.copies && len(folders) > 0 {
		target = folders[0].Text + "/"
	} else if p.copies && len(files) > 1 {
		files, target = files[:len(files)-1], files[len(files)-1].Text
	}
	for _, file := range files {
		name, kind := c.Path(file.Text), p.kind
		if kind == checks.FSRead || kind == checks.FSRename {
			k.readFile(name)
		}
		if file.Text != "-" && file.Text != "" {
			k.add(kind, name)
		}
	}
	if target != "" {
		k.destinations(c, files, target)
	}
}

// otherOperands assumes that a program which the tables do not describe reads any secret file that it is given.
func (k *classifier) otherOperands(c *Command) {
	if c.Name == "find" && slices.Contains(texts(c.Args), "-delete") {
		for _, found := range foundPaths(c.Args) {
			k.add(checks.FSDelete, c.Path(found.Text))
		}
	}
	if a := Split(c.Args, "-e -E -I -M -r"); wordlist.Has("perl ruby", c.Name) && a.Has("-i") && a.Has("-p -n") {
		for _, file := range a.Operands {
			k.add(checks.FSWrite, c.Path(file.Text))
		}
	}
	if c.Name == "unzip" || c.Name == "tar" && strings.HasPrefix(strings.TrimPrefix(c.Arg(0), "-"), "x") {
		for _, folder := range Split(c.Args, "-C -d").Values("-C -d") {
			k.add(checks.FSWrite, c.Path(folder.Text))
		}
	}
	if wordlist.Has(readsNoContent, c.Name) {
		return
	}
	for i, arg := range c.Args {
		key, name, ok := strings.Cut(arg.Text, "=")
		if !ok {
			name = key
		}
		switch {
		case c.Name == "dd" && key == "of":
			k.add(checks.FSWrite, c.Path(name))
		case name == "" || name[0] == '-' || strings.Contains(name, "://") || strings.Contains(name, "\n"):
		case !wordlist.Has(namesNoFile, key) && (i == 0 || !wordlist.Has(namesNoFile, c.Arg(i-1))):
			k.readFile(c.Path(name))
		}
	}
	if wordlist.Has("tar zip 7z gpg openssl", c.Name) && k.tainted[c] { // one of the operands is the archive
		for _, arg := range c.Args {
			k.files[c.Path(arg.Text)] = true
		}
	}
}

// destinations notes where a copy or a move puts its sources.
func (k *classifier) destinations(c *Command, sources []Word, target string) {
	k.files[c.Path(target)] = k.tainted[c]
	for _, source := range sources {
		name := c.Path(target)
		if base := path.Base(source.Text); strings.HasSuffix(target, "/") && !source.Dynamic && !strings.ContainsAny(base, "*?[") {
			name = path.Join(name, base)
			k.files[name] = k.tainted[c]
		}
		k.add(checks.FSWrite, name)
	}
}

// forgeOperands finds the files that gh or glab would send. Its other arguments are names and prose.
func (k *classifier) forgeOperands(c *Command) {
	const fields = "-f -F --field --raw-field --input --body-file --notes-file --env-file"
	a := Split(c.Args, fields+" -t --title -d --desc -n --notes")
	files := a.Values(fields)
	if wordlist.Has("gist snippet release", c.Arg(0)) {
		files = append(files, a.Operands...)
	}
	for _, file := range files {
		isField := strings.Contains(file.Text, "=")
		if secret := k.namesSecretFile(c, file.Text, !isField); c.Arg(0) == "api" && (secret || k.fromSecret(file)) {
			k.egress(c.Name)
		}
	}
}
