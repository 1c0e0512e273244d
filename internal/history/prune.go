package history

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/ledger/refs"
)

// inFlight protects evidence for a commit that is not here: it lands before its branch does.
const inFlight = 24 * time.Hour

// Prune deletes a remote's evidence refs that no open change, and no merged
// change without an archive, would find. It returns their names.
func Prune(g *gate.Gate, remote string, dryRun bool) ([]string, error) {
	h, err := Open(g, remote, "")
	if err != nil {
		return nil, err
	}
	if err := h.Prefetch(); err != nil {
		return nil, err
	}
	// A parcel is filed under several keys, and stays whole if any is needed.
	parcels := map[checks.ObjectID][]git.Ref{}
	for key, list := range h.index {
		for _, ref := range list {
			if !key.IsArchive() {
				parcels[ref.ID] = append(parcels[ref.ID], ref)
			}
		}
	}
	if len(parcels) == 0 {
		return nil, nil
	}
	made, oldest := map[checks.ObjectID]time.Time{}, time.Now()
	for id := range parcels {
		parcel, err := h.store.Lookup(string(id))
		if err != nil {
			return nil, err
		}
		if made[id] = parcel.Time; parcel.Exists() && parcel.Time.Before(oldest) {
			oldest = parcel.Time
		}
	}
	needed, err := h.needed(oldest)
	if err != nil {
		return nil, err
	}
	var stale []string
	for id, list := range parcels {
		keep, known := false, false
		for _, ref := range list {
			commit, err := g.Repo.Lookup(path.Base(path.Dir(ref.Name)))
			if err != nil {
				return nil, err
			}
			keep, known = keep || needed[refs.KeyOfRef(ref.Name)], known || commit.Exists()
		}
		if keep || !known && time.Since(made[id]) < inFlight {
			continue
		}
		for _, ref := range list {
			stale = append(stale, ref.Name)
		}
	}
	slices.Sort(stale)
	if !dryRun && len(stale) > 0 {
		_, err = refs.Push(g.Repo, remote, nil, stale)
	}
	return stale, err
}

// needed lists the keys of the open changes, and of the changes merged since a time without an archive.
func (h *History) needed(since time.Time) (map[refs.Key]bool, error) {
	needed := map[refs.Key]bool{}
	main := h.Default.Default
	if err := h.fetchRequests(); err != nil {
		return nil, err
	}
	for _, ref := range h.tips {
		tip, err := h.Repo.Lookup(string(ref.ID))
		switch {
		case err != nil:
			return nil, err
		case ref.Name == "HEAD" && ref.ID != main.ID, strings.HasPrefix(ref.Name, "refs/heads/") && !tip.Exists():
			return nil, checks.Failf(checks.Error, "run `git fetch`, then prune again", "%s has moved on the remote, so nothing was removed", ref.Name)
		case isRequest(ref) && tip.Time.Before(since.Add(-inFlight)):
			needed[refs.KeyOf(ref.ID)] = true // it has gained no commit since any evidence was made
		case (isRequest(ref) || strings.HasPrefix(ref.Name, "refs/heads/")) && tip.ID != main.ID:
			base, err := h.Repo.MergeBase(main, tip)
			if err == nil {
				err = h.need(needed, base, tip)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	// Commits can be made long before they are pushed, so go by the line, with a margin.
	line, err := h.Repo.Between(git.Commit{}, main, "--first-parent", "--since="+since.AddDate(0, -3, 0).Format(time.RFC3339))
	if err != nil {
		return nil, err
	}
	merges, err := h.Merges(line)
	for _, merge := range merges {
		if h.index[refs.MergedKey(merge.Head().ID)] == nil && err == nil {
			var base git.Commit
			if base, err = h.Repo.Lookup(string(merge.Base)); err == nil {
				err = h.need(needed, base, merge.Head())
			}
		}
	}
	return needed, err
}

// isRequest reports whether ref is the head of a pull or merge request.
func isRequest(ref git.Ref) bool {
	return !strings.HasPrefix(ref.Name, "refs/heads/") && !strings.HasPrefix(ref.Name, "refs/tags/") && strings.HasSuffix(ref.Name, "/head")
}

// fetchRequests gets the commits of requests from forks, whose approvals are filed here under any of them.
func (h *History) fetchRequests() error {
	var missing strings.Builder
	for _, ref := range h.tips {
		if !isRequest(ref) {
			continue
		}
		if tip, err := h.Repo.Lookup(string(ref.ID)); err != nil {
			return err
		} else if !tip.Exists() {
			missing.WriteString(ref.Name + "\n")
		}
	}
	if missing.Len() == 0 {
		return nil
	}
	_, err := h.Repo.RunInput(strings.NewReader(missing.String()), "fetch", "--quiet", "--no-tags", "--no-auto-gc",
		"--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--stdin", "--", h.remote)
	return err
}

func (h *History) need(needed map[refs.Key]bool, base, head git.Commit) error {
	ids, err := h.Repo.Between(base, head)
	if err != nil || len(ids) == 0 {
		return err
	}
	for _, id := range ids {
		needed[refs.KeyOf(id)] = true
	}
	key, err := h.patchKey(base.ID, head)
	needed[key] = true
	return err
}
