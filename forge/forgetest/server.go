// Package forgetest is a forge for tests: git over HTTP, and those parts of
// GitHub's and GitLab's APIs that the check uses, with their documented limits.
package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The tokens that the server knows.
const (
	WriteToken    = "write"    // a job's token on GitHub, an access token on GitLab
	ReadToken     = "read"     // a fork's token on GitHub, the job token on GitLab
	PersonalToken = "personal" // on GitHub
)

// Bot is the account that WriteToken and PersonalToken act as.
var Bot = User{ID: 99, Login: "github-actions[bot]"}

// User is an account.
type User struct {
	ID    int64
	Login string
	Keys  []string // published for signing
}

// Request is a pull or merge request into main.
type Request struct {
	Number   int
	Head     string
	Pushed   time.Time
	Repo     string // of the head, as "owner/name"
	Author   User
	MergedAs []string // the commits that it put on main
	Reviews  []Review
}

// Review is a GitHub review. On GitLab each is a standing approval given at Time.
type Review struct {
	By            User
	State, Commit string
	Time          time.Time
}

// Comment is a comment or note.
type Comment struct {
	By   User
	Body string
}

// Status is a commit status.
type Status struct{ Commit, State, Description, URL string }

// Call is an API request that the server received.
type Call struct {
	Method, Path, Query string
	Body                []byte
}

// Fault spoils the answer to one request.
type Fault struct {
	Method, PathPart string
	Status           int
	Header           http.Header
	// Late has the server carry out the request first, as when a proxy gives up on it.
	Late bool
}

// Server serves the repository acme/app and its forks. Use its fields only while no request is under way.
type Server struct {
	URL  string
	Root string // holds each repository at OWNER/NAME.git
	// Private has git refuse a fetch that carries no token.
	Private bool

	Users    []User
	Requests []Request
	Faults   []Fault
	// Pipeline is the commit of GitLab's pipeline 7.
	Pipeline string
	// CacheRefs lists the ref of each GitHub Actions cache entry.
	CacheRefs []string

	Runs     []*CheckRun
	Statuses []Status
	Comments []Comment
	Calls    []Call

	t   testing.TB
	mu  sync.Mutex
	api *http.ServeMux
}

// New starts a server on loopback. A request that breaks a limit fails the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, Root: t.TempDir(), api: http.NewServeMux()}
	s.routeGitHub()
	s.routeGitLab()
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		s.serveGit(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Calls = append(s.Calls, Call{r.Method, r.URL.Path, r.URL.RawQuery, body})
	i := slices.IndexFunc(s.Faults, func(f Fault) bool { return f.Method == r.Method && strings.Contains(r.URL.Path, f.PathPart) })
	if i < 0 {
		s.api.ServeHTTP(w, r)
		return
	}
	fault := s.Faults[i]
	if s.Faults = slices.Delete(s.Faults, i, i+1); fault.Late {
		s.api.ServeHTTP(httptest.NewRecorder(), r)
	}
	for name, values := range fault.Header {
		w.Header()[name] = values
	}
	http.Error(w, "Retry later", fault.Status)
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, _ := r.BasicAuth()
	switch {
	case len(r.Header.Values("Authorization")) > 1:
		http.Error(w, `Duplicate header: "Authorization"`, http.StatusBadRequest)
	case token == "" && s.Private, strings.Contains(r.URL.String(), "receive-pack") && token != WriteToken:
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	default:
		git, _ := exec.LookPath("git")
		env := []string{"GIT_PROJECT_ROOT=" + s.Root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=someone", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env, Stderr: io.Discard}).ServeHTTP(w, r)
	}
}

// object is a JSON object in an answer.
type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// accept decodes a request's body, then refuses it if fault names a broken limit.
func (s *Server) accept(w http.ResponseWriter, r *http.Request, body any, fault func() string) bool {
	var problem string
	if err := json.NewDecoder(r.Body).Decode(body); err != nil {
		problem = err.Error()
	} else if problem = fault(); problem == "" {
		return true
	}
	s.t.Errorf("%s %s: %s", r.Method, r.URL.Path, problem)
	reply(w, http.StatusUnprocessableEntity, object{"message": problem})
	return false
}

// paged answers with one page of a list, and both forges' pointers to the next.
func paged[T any](s *Server, w http.ResponseWriter, r *http.Request, items []T, describe func(int, T) object) {
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	size, err := strconv.Atoi(query.Get("per_page"))
	if page, size = max(page, 1), min(size, 100); err != nil {
		size = 20
	}
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("X-Next-Page", query.Get("page"))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
	}
	list := []object{}
	for i := (page - 1) * size; i < min(page*size, len(items)); i++ {
		list = append(list, describe(i, items[i]))
	}
	reply(w, http.StatusOK, list)
}

func number(r *http.Request) int {
	n, _ := strconv.Atoi(r.PathValue("n"))
	return n
}

// withRequest answers 404 unless the path's number is a request's.
func (s *Server) withRequest(handle func(http.ResponseWriter, *http.Request, Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if i := slices.IndexFunc(s.Requests, func(q Request) bool { return q.Number == number(r) }); i >= 0 {
			handle(w, r, s.Requests[i])
		} else {
			reply(w, http.StatusNotFound, object{"message": "Not Found"})
		}
	}
}

func (s *Server) mergedAs(commit string) []Request {
	return slices.DeleteFunc(slices.Clone(s.Requests), func(q Request) bool { return !slices.Contains(q.MergedAs, commit) })
}

func (s *Server) keysOf(name string) []string {
	for _, user := range s.Users {
		if user.Login == name || strconv.FormatInt(user.ID, 10) == name {
			return user.Keys
		}
	}
	return nil
}

// saveComment adds a comment, or replaces the one that the path names.
func (s *Server) saveComment(fault func(body string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var comment struct{ Body string }
		id, _ := strconv.Atoi(r.PathValue("id"))
		if !s.accept(w, r, &comment, func() string {
			if id > 0 && s.Comments[id-1].By.ID != Bot.ID {
				return "that is someone else's comment"
			}
			return fault(comment.Body)
		}) {
			return
		}
		if id == 0 {
			s.Comments, id = append(s.Comments, Comment{By: Bot}), len(s.Comments)+1
		}
		s.Comments[id-1].Body = strings.TrimSpace(comment.Body)
		reply(w, http.StatusCreated, object{"id": id})
	}
}
