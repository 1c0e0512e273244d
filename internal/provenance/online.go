package provenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// mostPages bounds a search of the MCP registry.
const mostPages = 10

// AddMetadata adds what the publishers' services say, and returns what could not be learned.
func (c *Client) AddMetadata(ctx context.Context, subjects []*Subject) (notes []string) {
	for _, s := range subjects {
		if len(s.occurrences) == 0 {
			continue
		}
		var err error
		subject := s.occurrences[0]
		switch repository, onGitHub := subject.Source.GitHubRepository(); {
		case subject.Ecosystem == component.Model || subject.Ecosystem == component.Dataset:
			err = c.askHuggingFace(ctx, s, subject)
		case subject.Ecosystem == component.MCPServer:
			err = c.askMCPRegistry(ctx, s, subject)
		case onGitHub:
			err = c.askGitHub(ctx, s, repository, subject)
		case subject.Ecosystem == component.Go && strings.HasPrefix(subject.Name, "github.com/") && strings.Count(subject.Name, "/") >= 2:
			err = c.askGitHub(ctx, s, strings.Join(strings.Split(subject.Name, "/")[1:3], "/"), subject)
		default:
			err = errors.New("only GitHub, Hugging Face and the MCP registry are asked, and it is on none of them")
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("No online metadata for %s: %v.", subject, err))
		}
	}
	return notes
}

// escape makes each part of a name from the repository stay one part of the route.
func escape(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if parts[i] = url.PathEscape(part); strings.Trim(part, ".") == "" {
			parts[i] = "-"
		}
	}
	return strings.Join(parts, "/")
}

func (c *Client) askGitHub(ctx context.Context, s *Subject, name string, subject *component.Component) error {
	route, by := "/repos/"+escape(name), c.GitHub.host()
	repository, err := get[struct {
		FullName string `json:"full_name"`
		Archived bool
		License  struct {
			ID string `json:"spdx_id"`
		}
	}](ctx, c, c.GitHub, route)
	if err != nil {
		return err
	}
	s.declare(Status, map[bool]string{true: "archived", false: "active"}[repository.Archived], by)
	if repository.License.ID != "NOASSERTION" {
		s.declare(License, repository.License.ID, by)
	}
	if repository.FullName != "" && !strings.EqualFold(repository.FullName, name) {
		s.declare(Source, "moved to https://github.com/"+repository.FullName, by)
	}
	ref := subject.Range
	if subject.Ecosystem == component.Action {
		ref = cmp.Or(subject.Version, ref) // which tests the comment beside a commit
	}
	if ref == "" {
		return nil
	}
	commit, err := get[struct{ SHA string }](ctx, c, c.GitHub, route+"/commits/"+escape(ref)+"?per_page=1")
	if errors.Is(err, errNotFound) {
		s.declare(Commit, "none: there is no "+ref, by)
		return nil
	}
	s.declare(Commit, commit.SHA, by)
	return err
}

func (c *Client) askHuggingFace(ctx context.Context, s *Subject, subject *component.Component) error {
	revision := cmp.Or(subject.Source.Commit, subject.Range, "main")
	route := fmt.Sprintf("/api/%ss/%s/revision/%s", subject.Ecosystem, escape(subject.Name), strings.ReplaceAll(escape(revision), "/", "%2F"))
	info, err := get[struct {
		SHA      string
		Disabled bool
		Tags     []string
	}](ctx, c, c.HuggingFace, route)
	if err != nil {
		return err
	}
	by := c.HuggingFace.host()
	s.declare(Commit, info.SHA, by)
	s.declare(Status, map[bool]string{true: "disabled", false: "active"}[info.Disabled], by)
	var licenses []string
	for _, tag := range info.Tags {
		if license, found := strings.CutPrefix(tag, "license:"); found {
			licenses = append(licenses, license)
		}
	}
	s.declare(License, strings.Join(licenses, ", "), by)
	return nil
}

type registryEntry struct {
	Server struct {
		Name, Version string
		Repository    struct{ URL string }
		Packages      []struct{ Identifier string }
		Remotes       []struct{ URL string }
	}
	Meta struct {
		Official struct{ Status string } `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// describes reports whether the entry is for the package, image or URL that the server uses.
func (e registryEntry) describes(server *component.Component) bool {
	return e.Server.Name == server.Name ||
		slices.ContainsFunc(e.Server.Remotes, func(remote struct{ URL string }) bool {
			return server.Source.URL != "" && strings.TrimSuffix(component.CleanURL(remote.URL), "/") == strings.TrimSuffix(server.Source.URL, "/")
		}) ||
		slices.ContainsFunc(e.Server.Packages, func(published struct{ Identifier string }) bool {
			return slices.ContainsFunc(server.Needs, func(started *component.Component) bool {
				name, _, _ := strings.Cut(strings.TrimPrefix(published.Identifier, started.Location()+"/"), ":")
				return name == started.Name
			})
		})
}

// askMCPRegistry searches by name, which is all that the registry offers, and then matches on what is run.
func (c *Client) askMCPRegistry(ctx context.Context, s *Subject, server *component.Component) error {
	terms := []string{server.Name}
	for _, started := range server.Needs {
		terms = append(terms, path.Base(started.Name))
	}
	for _, term := range slices.Compact(terms) {
		query := url.Values{"search": {term}, "version": {"latest"}, "limit": {"100"}}
		for pages := 0; ; pages++ {
			if pages == mostPages {
				return fmt.Errorf("%s: more than %d pages of servers match its name", c.MCPRegistry.host(), mostPages)
			}
			page, err := get[struct {
				Servers  []registryEntry
				Metadata struct{ NextCursor string }
			}](ctx, c, c.MCPRegistry, "/v0.1/servers?"+query.Encode())
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(page.Servers, func(e registryEntry) bool { return e.describes(server) }); i >= 0 {
				entry := page.Servers[i]
				listing := strings.TrimSpace(entry.Server.Name + " " + entry.Server.Version + " " + component.CleanURL(entry.Server.Repository.URL))
				s.declare(Registered, listing, c.MCPRegistry.host())
				s.declare(Status, entry.Meta.Official.Status, c.MCPRegistry.host())
				return nil
			}
			if query.Set("cursor", page.Metadata.NextCursor); page.Metadata.NextCursor == "" {
				break
			}
		}
	}
	s.claim(Claim{Topic: Registered, Value: "not found under its own name or its package's", Strength: checks.Declared}, c.MCPRegistry.host())
	return nil
}
