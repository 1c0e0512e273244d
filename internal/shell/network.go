package shell

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// client is a program that sends what it is given to a host of the caller's choosing.
type client struct {
	names    string
	hosts    func(Arguments) []string
	valued   string // options that take a value, besides those below
	identity string // options whose value authenticates the caller
	output   string // options whose value is a file to write
	fetches  bool   // it downloads the URL that it is given
	copies   bool   // its last operand is the destination
}

const sshOptions = "-b -c -D -E -e -F -J -L -l -m -O -o -p -P -R -S -W -w"

var clients = []client{
	{
		names: "curl", hosts: everyOperand, fetches: true, output: "-o --output",
		identity: "-H --header -u --user --oauth2-bearer -E --cert --key --cacert --netrc-file -b --cookie",
		valued: "-X --request -d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form -T --upload-file --url " +
			"-A --user-agent -e --referer -m --max-time --connect-timeout --retry --retry-delay --retry-max-time -w --write-out " +
			"-x --proxy --proto -c --cookie-jar -D --dump-header -K --config -r --range -C --resolve --unix-socket --output-dir --max-redirs",
	},
	{
		names: "wget aria2c", hosts: everyOperand, fetches: true, output: "-O --output-document",
		identity: "--header --user --password --http-password --certificate --private-key",
		valued:   "--post-data --post-file --body-data --body-file --method -P -o -t -T -U -i",
	},
	{names: "http https xh", hosts: firstURL, fetches: true, output: "-o --output", identity: "-a --auth"},
	{names: "iwr irm invoke-webrequest invoke-restmethod", hosts: firstURL, fetches: true, output: "-OutFile", identity: "-Headers", valued: "-Uri -Body -InFile -Method"},
	{names: "nc ncat netcat telnet ftp", hosts: firstOperand, valued: "-p -w -s -q -e -c -x"},
	{names: "socat", hosts: socatHosts},
	{names: "dig nslookup host ping whois", hosts: firstOperand, valued: "-c -t -W -i -p"},
	{names: "mail mailx sendmail mutt", hosts: firstOperand, valued: "-s -a -A"},
	{names: "ssh sftp mosh", hosts: firstOperand, valued: sshOptions, identity: "-i"},
	{names: "scp", hosts: remoteOperands, copies: true, valued: "-c -F -J -l -o -P -S", identity: "-i"},
	{names: "rsync rclone", hosts: remoteOperands, copies: true, valued: "--include --filter", identity: "-e --rsh --exclude --password-file"},
}

func (c *Command) client() (client, Arguments, bool) {
	for _, cl := range clients {
		if wordlist.Has(cl.names, c.Name) {
			return cl, Split(c.Args, cl.valued+" "+cl.identity+" "+cl.output), true
		}
	}
	return client{}, Arguments{}, false
}

func addresses(a Arguments) []Word { return concat(a.Operands, a.Values("--url -Uri")) }

func everyOperand(a Arguments) (hosts []string) {
	for _, operand := range addresses(a) {
		hosts = append(hosts, Host(operand.Text))
	}
	return hosts
}

func firstOperand(a Arguments) []string { return everyOperand(a)[:min(len(a.Operands), 1)] }

func firstURL(a Arguments) []string {
	for _, operand := range addresses(a) {
		if !wordlist.Has("GET POST PUT PATCH DELETE HEAD", operand.Text) {
			return []string{Host(operand.Text)}
		}
	}
	return nil
}

func remoteOperands(a Arguments) (hosts []string) {
	for _, operand := range a.Operands {
		if host := remoteHost(operand.Text); host != "" {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func socatHosts(a Arguments) (hosts []string) {
	for _, operand := range a.Operands {
		kind, address, _ := strings.Cut(strings.ToLower(operand.Text), ":")
		if wordlist.Has("tcp udp ssl openssl tcp-connect", strings.TrimRight(kind, "46")) {
			hosts = append(hosts, Host(address))
		}
	}
	return hosts
}

// Host is the host of a URL or of user@host:port, in lower case; [Any] if it is computed.
func Host(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, `/?#\`); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inside, _, ok := strings.Cut(address, "]"); ok {
		return strings.TrimPrefix(inside, "[")
	}
	host, _, hasPort := strings.Cut(address, ":")
	switch {
	case host == "" && hasPort:
		return "localhost"
	case host == "" || strings.ContainsAny(host, "$`{ "):
		return Any
	}
	return strings.ToLower(host)
}

// remoteHost is the host of a URL or of host:path, and empty for a local path.
func remoteHost(operand string) string {
	if before, _, ok := strings.Cut(operand, ":"); !ok || len(before) < 2 || strings.Contains(before, "/") || before == "file" {
		return ""
	}
	return Host(operand)
}

// IsLoopback reports whether host is this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// DownloadURL is the address that c fetches, or empty if c is not a downloader.
func (c *Command) DownloadURL() string {
	cl, a, _ := c.client()
	urls := texts(addresses(a))
	if !cl.fetches || len(urls) == 0 {
		return ""
	}
	return urls[max(slices.IndexFunc(urls, func(url string) bool { return strings.Contains(url, "://") }), 0)]
}

// writtenFiles lists the files that receive c's output.
func (c *Command) writtenFiles() []string {
	var names []string
	for _, r := range c.Redirects {
		if r.Kind == WriteFile || r.Kind == AppendFile {
			names = append(names, r.Target.Text)
		}
	}
	cl, a, _ := c.client()
	switch {
	case c.Name == "tee":
		names = append(names, texts(Split(c.Args, "").Operands)...)
	case a.Has(cl.output):
		names = append(names, texts(a.Values(cl.output))...)
	case c.DownloadURL() != "" && (c.Name == "wget" || a.Has("-O --remote-name")):
		names = append(names, path.Base(c.DownloadURL()))
	}
	var files []string
	for _, name := range names {
		if name != "-" && !strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, ">(") {
			files = append(files, c.Path(name))
		}
	}
	return files
}

func (k *classifier) network(c *Command, cl client, a Arguments) {
	if wordlist.Has("nc ncat netcat", c.Name) && a.Has("-l --listen") {
		k.add(checks.NetworkListen, Any)
		return
	}
	// leaks is set for what no host should get. Whether a token may be sent depends on who issued it.
	leaks := k.stdinIsSecret(c)
	var sent, logins Word
	var spelled []string
	send := func(w Word, isFile bool) {
		leaks = k.namesSecretFile(c, w.Text, isFile) || leaks || k.fromSecret(w) || k.HasSecret(w.Text)
		sent.inherit(Word{Vars: secretVars(w)})
	}
	for _, operand := range a.Operands {
		send(operand, cl.copies)
	}
	for _, option := range a.Options {
		switch w := option.Value; {
		case wordlist.Has(cl.identity, option.Name):
			logins.inherit(Word{Vars: secretVars(w)})
			leaks = leaks || slices.ContainsFunc(w.From, func(from *Command) bool { return k.dumps[from] })
			if k.HasSecret(w.Text) {
				spelled = union(spelled, []string{w.Text})
			}
		case !wordlist.Has(cl.output, option.Name):
			send(w, wordlist.Has("-T --upload-file --post-file --body-file -InFile -a -A", option.Name))
		}
	}
	for _, variable := range logins.Vars {
		k.add(checks.CredentialUse, "env:"+variable)
	}
	uploads := !cl.copies || len(a.Operands) > 1 && remoteHost(a.Operand(len(a.Operands)-1)) != ""
	if cl.copies && !uploads && len(a.Operands) > 1 {
		k.add(checks.FSWrite, c.Path(a.Operand(len(a.Operands)-1)))
	}
	for _, host := range cl.hosts(a) {
		k.add(checks.NetworkConnect, host)
		if uploads && (leaks ||
			slices.ContainsFunc(sent.Vars, func(variable string) bool { matches, _ := issuedFor(variable, host); return !matches }) ||
			slices.ContainsFunc(spelled, func(text string) bool { return misdirected(text, host) }) ||
			belongsElsewhere(logins.Vars, host)) {
			k.egress(host)
		}
	}
}

// namesSecretFile reports whether an argument makes a client read a secret file: it is a file, or has the form name=@file.
func (k *classifier) namesSecretFile(c *Command, name string, isFile bool) bool {
	if at := strings.LastIndexAny(name, "@<"); at >= 0 && remoteHost(name) == "" {
		name, _, _ = strings.Cut(name[at+1:], ";")
	} else if !isFile {
		return false
	}
	return remoteHost(name) == "" && k.readFile(c.Path(name))
}

func secretVars(w Word) []string {
	names := slices.Clone(w.Vars)
	if _, rest, ok := strings.Cut(w.Text, "$env:"); ok && w.Dynamic { // PowerShell's form
		names = append(names, rest[:strings.IndexFunc(rest+" ", notInName)])
	}
	return slices.DeleteFunc(names, func(name string) bool {
		first, _, _ := strings.Cut(name, "_")
		return !IsSecretName(name) || wordlist.Has("TEST DUMMY FAKE MOCK", first)
	})
}
