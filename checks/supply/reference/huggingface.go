package reference

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks/supply/component"
)

const (
	hubID      = `[A-Za-z0-9][\w.-]*(?:/[A-Za-z0-9][\w.-]*)?`
	quote      = `\\?["']` // a notebook escapes its quotes
	longestUse = 600       // bytes from the start of a call within which its arguments are sought
)

// hubMarks start the calls and URLs that fetch from the Hub.
func hubMarks() []string {
	return []string{"from_pretrained(", "load_dataset(", "hf_hub_download(", "snapshot_download(", "SentenceTransformer(",
		"CrossEncoder(", "pipeline(", "://huggingface.co/", "hf://"}
}

// MentionsHub reports whether [ReadHubUses] could find anything in a program.
func MentionsHub(program string) bool {
	return slices.ContainsFunc(hubMarks(), func(mark string) bool { return strings.Contains(program, mark) })
}

type hubPatterns struct{ first, keyword, revision, dataset, url *regexp.Regexp }

var hub = sync.OnceValue(func() hubPatterns {
	return hubPatterns{
		first:    regexp.MustCompile(`^(?:\s|\\n",\s*")*` + quote + `(` + hubID + `)` + quote + `\s*(?:,|$|\\n)`),
		keyword:  regexp.MustCompile(`\b(?:repo_id|model|path|model_name_or_path|pretrained_model_name_or_path)\s*=\s*` + quote + `(` + hubID + `)` + quote),
		revision: regexp.MustCompile(`\brevision\s*=\s*` + quote + `([\w./-]+)` + quote),
		dataset:  regexp.MustCompile(`\brepo_type\s*=\s*` + quote + `(\w+)`),
		url:      regexp.MustCompile(`^(datasets/)?([\w.-]+/[\w.-]+)(?:/resolve/|@)?([\w.-]+)?`),
	}
})

// ReadHubUses finds the Hugging Face models and datasets that a program names with a literal.
func ReadHubUses(in component.Input, out *component.File) error {
	type use struct {
		offset int
		mark   string
	}
	var uses []use
	for _, mark := range hubMarks() {
		for offset := 0; ; offset += len(mark) {
			i := bytes.Index(in.Data[offset:], []byte(mark))
			if i < 0 {
				break
			}
			offset += i
			uses = append(uses, use{offset, mark})
		}
	}
	slices.SortFunc(uses, func(a, b use) int { return a.offset - b.offset })
	line, counted := 1, 0
	for _, u := range uses {
		line, counted = line+bytes.Count(in.Data[counted:u.offset], []byte{'\n'}), u.offset
		before := in.Data[max(u.offset-longestUse, 0):u.offset]
		before = bytes.TrimLeft(before[bytes.LastIndexByte(before, '\n')+1:], " \t\"")
		if bytes.HasPrefix(before, []byte("#")) || bytes.HasPrefix(before, []byte(">>>")) {
			continue
		}
		start := u.offset + len(u.mark)
		if c := hubUse(u.mark, string(in.Data[start:min(start+longestUse, len(in.Data))])); c.Name != "" {
			c.Line, c.Direct = line, true
			out.Add(c)
		}
	}
	return nil
}

// hubUse reads what follows a mark. The component has no name if that names nothing on the Hub.
func hubUse(mark, rest string) component.Component {
	c := component.Component{Ecosystem: component.Model, Source: component.DefaultRegistry()}
	group := func(pattern *regexp.Regexp) string {
		if match := pattern.FindStringSubmatch(rest); match != nil {
			return match[1]
		}
		return ""
	}
	isDataset := mark == "load_dataset("
	if strings.Contains(mark, "://") {
		// A link to a page is not a download.
		if match := hub().url.FindStringSubmatch(rest); match != nil && (mark == "hf://" || strings.Contains(match[0], "/resolve/")) {
			isDataset, c.Name, c.Range = match[1] != "", match[2], match[3]
		}
	} else {
		rest = arguments(rest)
		if c.Name = group(hub().keyword); c.Name == "" && mark != "pipeline(" {
			c.Name = group(hub().first)
		}
		if c.Range = group(hub().revision); group(hub().dataset) == "space" {
			c.Name = ""
		}
		isDataset = isDataset || group(hub().dataset) == "dataset"
	}
	if isDataset {
		c.Ecosystem = component.Dataset
	}
	if component.IsHex(c.Range, 40) {
		c.Source.Commit, c.Range = c.Range, ""
	}
	if isDataset && slices.Contains([]string{"json", "csv", "parquet", "text", "arrow", "pandas", "imagefolder", "audiofolder", "webdataset"}, c.Name) {
		c.Name = "" // a loader of local files
	}
	return c
}

// arguments cuts s at the parenthesis that closes the call.
func arguments(s string) string {
	depth := 0
	for i, c := range s {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return s[:i]
			}
		}
	}
	return s
}
