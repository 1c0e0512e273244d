package forgetest

import (
	"net/http"
	"strings"
)

func gitLabUser(u User) object { return object{"id": u.ID, "username": u.Login} }

// merge describes a request. The project is number 1, and a request's fork is 100 more than the request.
func (q Request) merge() object {
	merge := object{
		"iid": q.Number, "sha": q.Head, "author": gitLabUser(q.Author), "state": "opened",
		"target_branch": "main", "target_project_id": 1, "source_project_id": 1,
	}
	if q.Repo != "acme/app" {
		merge["source_project_id"] = 100 + q.Number
	}
	if len(q.MergedAs) > 0 {
		merge["state"] = "merged"
	}
	return merge
}

func (s *Server) routeGitLab() {
	const project, merge = "/projects/1", "/projects/1/merge_requests/{n}"
	open := func(method, path string, handle http.HandlerFunc) { s.api.HandleFunc(method+" /api/v4"+path, handle) }
	// The job token reaches none of these.
	private := func(method, path string, handle http.HandlerFunc) {
		open(method, path, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Private-Token") != WriteToken {
				reply(w, http.StatusForbidden, object{"message": "403 Forbidden"})
				return
			}
			handle(w, r)
		})
	}
	private("POST", project+"/statuses/{sha}", s.saveStatus(255))
	private("GET", project+"/repository/commits/{sha}/statuses", func(w http.ResponseWriter, r *http.Request) {
		paged(s, w, r, s.Statuses, func(_ int, v Status) object { return object{"status": v.State, "target_url": v.URL} })
	})
	private("GET", "/user", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, gitLabUser(Bot)) })
	private("GET", "/users/{name}/keys", func(w http.ResponseWriter, r *http.Request) {
		paged(s, w, r, s.keysOf(r.PathValue("name")), func(_ int, key string) object {
			if login, only := strings.CutSuffix(key, " login"); only {
				return object{"key": login, "usage_type": "auth"}
			}
			return object{"key": key, "usage_type": "auth_and_signing"}
		})
	})

	open("GET", merge+"/notes", s.withRequest(func(w http.ResponseWriter, r *http.Request, q Request) {
		var notes []object
		for i, c := range s.Comments {
			notes = append(notes, object{"id": i + 1, "author": gitLabUser(c.By), "body": c.Body})
		}
		for _, v := range q.Reviews {
			notes = append(notes, object{"author": gitLabUser(v.By), "system": true, "body": "approved this merge request", "created_at": v.Time})
		}
		paged(s, w, r, notes, func(_ int, note object) object { return note })
	}))
	save := s.saveComment(func(body string) string {
		if strings.Contains("\n"+strings.ReplaceAll(body, "\r", ""), "\n/") {
			return "the note holds a quick action"
		} else if len(body) > 1_000_000 {
			return "the note is too long"
		}
		return ""
	})
	private("POST", merge+"/notes", save)
	private("PUT", merge+"/notes/{id}", save)

	open("GET", merge, s.withRequest(func(w http.ResponseWriter, _ *http.Request, q Request) { reply(w, http.StatusOK, q.merge()) }))
	private("GET", merge+"/approvals", s.withRequest(func(w http.ResponseWriter, _ *http.Request, q Request) {
		var by []object
		for _, v := range q.Reviews {
			by = append(by, object{"user": gitLabUser(v.By)})
		}
		reply(w, http.StatusOK, object{"approved_by": by})
	}))
	private("GET", merge+"/versions", s.withRequest(func(w http.ResponseWriter, _ *http.Request, q Request) {
		reply(w, http.StatusOK, []object{{"head_commit_sha": q.Head, "created_at": q.Pushed}})
	}))
	open("GET", project+"/repository/commits/{sha}/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		paged(s, w, r, s.mergedAs(r.PathValue("sha")), func(_ int, q Request) object { return q.merge() })
	})
	open("GET", "/projects/{n}", func(w http.ResponseWriter, r *http.Request) {
		for _, q := range s.Requests {
			if 100+q.Number == number(r) {
				reply(w, http.StatusOK, object{"path_with_namespace": q.Repo})
			}
		}
	})
}
