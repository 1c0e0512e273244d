package provenance_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/provenance"
)

// serve returns a client for which all three services are the handler.
func serve(t *testing.T, handler http.HandlerFunc) *provenance.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	service := provenance.Service{URL: server.URL, Token: "mock"}
	return &provenance.Client{GitHub: service, HuggingFace: service, MCPRegistry: provenance.Service{URL: server.URL}, CacheDir: t.TempDir(), Timeout: time.Minute}
}

// learn spells the claims that asking adds or puts in conflict, and then the notes.
func learn(t *testing.T, client *provenance.Client, c component.Component) string {
	c.Path = "file"
	subjects := provenance.Explain([]*component.Component{&c}, c.Name)
	notes := client.AddMetadata(t.Context(), subjects)
	var said []string
	for _, claim := range subjects[0].Claims {
		if claim.Conflicts || claim.By[len(claim.By)-1] != "file:1" {
			said = append(said, fmt.Sprint(claim.Topic, map[bool]string{true: "!"}[claim.Conflicts], "=", claim.Value))
		}
	}
	return strings.Join(append(said, notes...), "; ")
}

var action = component.Component{Ecosystem: component.Action, Name: "o/r/sub", Version: "v1.0.0", Source: component.GitAt("https://github.com/o/r", "aaaaaaa")}

func TestMetadata(t *testing.T) {
	const official = `"_meta": {"io.modelcontextprotocol.registry/official": {"status": "deprecated"}}`
	answers := map[string]string{
		"/repos/o/r":                                          `{"full_name": "o/r", "archived": true, "license": {"spdx_id": "MIT"}}`,
		"/repos/o/r/commits/v1.0.0?per_page=1":                `{"sha": "bbbbbbb"}`,
		"/api/datasets/o/d/revision/refs%2Fpr%2F1":            `{"sha": "ccccccc", "tags": ["text", "license:cc0-1.0"]}`,
		"/v0.1/servers?limit=100&search=files&version=latest": `{"servers": [{"server": {"name": "io.other/files"}}], "metadata": {"nextCursor": "a/b"}}`,
		"/v0.1/servers?cursor=a%2Fb&limit=100&search=files&version=latest": `{"servers": [{"server": {"name": "io.o/files", "version": "2.0.0",
			"packages": [{"identifier": "@o/files"}]}, ` + official + `}], "metadata": {}}`,
	}
	var requests atomic.Int32
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if answer, found := answers[r.RequestURI]; !found || (r.Header.Get("Authorization") == "Bearer mock") == strings.HasPrefix(r.RequestURI, "/v0.1") {
			http.NotFound(w, r)
		} else {
			fmt.Fprint(w, answer)
		}
	})
	for want, c := range map[string]component.Component{
		"commit!=aaaaaaa; commit!=bbbbbbb; license=MIT; status=archived": action,
		"commit=ccccccc; license=cc0-1.0; status=active":                 {Ecosystem: component.Dataset, Name: "o/d", Range: "refs/pr/1"},
		"status=deprecated; registered=io.o/files 2.0.0": {
			Ecosystem: component.MCPServer, Name: "files", Needs: []*component.Component{{Ecosystem: component.NPM, Name: "@o/files"}},
		},
	} {
		for range 2 {
			if got := learn(t, client, c); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
	if int(requests.Load()) != len(answers) {
		t.Errorf("%d requests: the cache was not used", requests.Load())
	}
}

func TestFailuresAreNotes(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the service") }))
	defer elsewhere.Close()
	for want, handler := range map[string]http.HandlerFunc{
		"not found":         http.NotFound,
		"refused with":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"not the JSON":      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"larger than 8 MB":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat(" ", 9<<20)) },
		"status 302":        http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP,
		"no answer in 20ms": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		client := serve(t, handler)
		if strings.HasPrefix(want, "no answer") {
			client.Timeout = 20 * time.Millisecond
		}
		if got := learn(t, client, action); !strings.HasPrefix(got, "No online metadata") || !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	endless := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"metadata": {"nextCursor": "x%s"}}`, r.FormValue("cursor"))
	})
	if got := learn(t, endless, component.Component{Ecosystem: component.MCPServer, Name: "a"}); !strings.Contains(got, "more than 10 pages") {
		t.Errorf("endless pages gave %s", got)
	}
}
