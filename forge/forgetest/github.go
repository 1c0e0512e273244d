package forgetest

import (
	"net/http"
	"slices"
	"strings"
)

// CheckRun is a GitHub check run.
type CheckRun struct {
	Name       string
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Conclusion string
	Output     struct {
		Title, Summary string
		Annotations    []Annotation
	}
}

// Annotation is a check run's mark on some lines.
type Annotation struct {
	Path, Title, Message string
	Level                string `json:"annotation_level"`
	Start                int    `json:"start_line"`
	End                  int    `json:"end_line"`
}

func (run *CheckRun) fault() string {
	switch out := run.Output; {
	case out.Title == "" || out.Summary == "":
		return "output needs a title and a summary"
	case len(out.Summary) > 65535:
		return "the summary is too long"
	case len(out.Annotations) > 50:
		return "more than 50 annotations"
	case slices.ContainsFunc(out.Annotations, func(a Annotation) bool {
		return a.Path == "" || a.Start < 1 || a.End < a.Start || len(a.Title) > 255 || a.Message == "" || len(a.Message) > 64<<10
	}):
		return "an annotation is invalid"
	}
	return ""
}

func (run *CheckRun) describe(i int) object {
	return object{
		"id": i + 1, "external_id": run.ExternalID, "app": object{"slug": "github-actions"},
		"output": object{"annotations_count": len(run.Output.Annotations)},
	}
}

func gitHubUser(u User) object { return object{"id": u.ID, "login": u.Login} }

// Pull is the request as GitHub's API and events give it.
func (s *Server) Pull(q Request) map[string]any {
	pull := object{
		"number": q.Number, "user": gitHubUser(q.Author), "base": object{"ref": "main"},
		"head": object{"sha": q.Head, "repo": object{"full_name": q.Repo, "clone_url": s.URL + "/" + q.Repo + ".git"}},
	}
	if len(q.MergedAs) > 0 {
		pull["merged_at"] = "2027-01-01T00:00:00Z"
	}
	return pull
}

func (s *Server) routeGitHub() {
	const repo = "/repos/acme/app"
	// A route with tokens refuses all others.
	route := func(method, path string, handle http.HandlerFunc, tokens ...string) {
		s.api.HandleFunc(method+" /api/v3"+path, func(w http.ResponseWriter, r *http.Request) {
			if len(tokens) > 0 && !slices.Contains(tokens, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
				reply(w, http.StatusForbidden, object{"message": "Resource not accessible by integration"})
				return
			}
			handle(w, r)
		})
	}
	route("POST", repo+"/check-runs", func(w http.ResponseWriter, r *http.Request) {
		if run := new(CheckRun); s.accept(w, r, run, run.fault) {
			s.Runs = append(s.Runs, run)
			reply(w, http.StatusCreated, run.describe(len(s.Runs)-1))
		}
	}, WriteToken)
	route("PATCH", repo+"/check-runs/{n}", func(w http.ResponseWriter, r *http.Request) {
		if update, run := new(CheckRun), s.Runs[number(r)-1]; s.accept(w, r, update, update.fault) {
			run.Output.Annotations = append(run.Output.Annotations, update.Output.Annotations...)
			reply(w, http.StatusOK, run.describe(number(r)-1))
		}
	}, WriteToken)
	route("GET", repo+"/check-runs/{n}", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, s.Runs[number(r)-1].describe(number(r)-1))
	})
	route("GET", repo+"/commits/{sha}/check-runs", func(w http.ResponseWriter, _ *http.Request) {
		var runs []object
		for i, run := range s.Runs {
			runs = append(runs, run.describe(i))
		}
		reply(w, http.StatusOK, object{"check_runs": runs})
	})
	route("POST", repo+"/statuses/{sha}", s.saveStatus(140), PersonalToken)
	route("GET", "/user", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, gitHubUser(Bot)) }, PersonalToken)

	route("GET", repo+"/issues/{n}/comments", func(w http.ResponseWriter, r *http.Request) {
		paged(s, w, r, s.Comments, func(i int, c Comment) object { return object{"id": i + 1, "user": gitHubUser(c.By), "body": c.Body} })
	})
	save := s.saveComment(func(body string) string {
		if len(body) > 65536 {
			return "the comment is too long"
		}
		return ""
	})
	route("POST", repo+"/issues/{n}/comments", save, WriteToken, PersonalToken)
	route("PATCH", repo+"/issues/comments/{id}", save, WriteToken, PersonalToken)

	route("GET", repo+"/pulls/{n}", s.withRequest(func(w http.ResponseWriter, _ *http.Request, q Request) { reply(w, http.StatusOK, s.Pull(q)) }))
	route("GET", repo+"/pulls/{n}/reviews", s.withRequest(func(w http.ResponseWriter, r *http.Request, q Request) {
		paged(s, w, r, q.Reviews, func(_ int, v Review) object {
			return object{"user": gitHubUser(v.By), "state": v.State, "commit_id": v.Commit}
		})
	}))
	route("GET", repo+"/commits/{sha}/pulls", func(w http.ResponseWriter, r *http.Request) {
		paged(s, w, r, s.mergedAs(r.PathValue("sha")), func(_ int, q Request) object { return s.Pull(q) })
	})
	route("GET", "/users/{name}/ssh_signing_keys", func(w http.ResponseWriter, r *http.Request) {
		paged(s, w, r, s.keysOf(r.PathValue("name")), func(_ int, key string) object { return object{"key": key} })
	})
	route("GET", repo+"/actions/caches", func(w http.ResponseWriter, r *http.Request) {
		only := r.URL.Query().Get("ref")
		refs := slices.DeleteFunc(slices.Clone(s.CacheRefs), func(ref string) bool { return only != "" && ref != only })
		reply(w, http.StatusOK, object{"total_count": len(refs)})
	})
}

func (s *Server) saveStatus(longest int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var status struct {
			State, Description string
			URL                string `json:"target_url"`
			Pipeline           int    `json:"pipeline_id"`
		}
		if s.accept(w, r, &status, func() string {
			switch {
			case len(status.Description) > longest:
				return "the description is too long"
			case status.State == "pending" || status.State == "running":
				return "a state that is not final cannot be posted again"
			case strings.HasPrefix(r.URL.Path, "/api/v4") && (status.Pipeline != 7 || r.PathValue("sha") != s.Pipeline):
				return "this status would create a pipeline"
			}
			return ""
		}) {
			s.Statuses = append(s.Statuses, Status{r.PathValue("sha"), status.State, status.Description, status.URL})
			reply(w, http.StatusCreated, object{"id": len(s.Statuses)})
		}
	}
}
