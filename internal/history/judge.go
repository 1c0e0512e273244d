package history

import (
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/refs"
)

// Signature says who signed what, under which policy, and how strongly.
type Signature struct {
	Signer       checks.Signer   `json:"signer"`
	Strength     checks.Strength `json:"strength"`
	Commit       checks.ObjectID `json:"commit"`
	PatchDigest  checks.Digest   `json:"patch_digest"`
	PolicyDigest checks.Digest   `json:"policy_digest"`
	ToolVersion  string          `json:"tool_version"`
	Claims       checks.Claims   `json:"claims"`
	Result       *bundle.Result  `json:"countersigned,omitempty"`
	// Revoked is set when the default branch has revoked the key by now.
	Revoked *config.Revocation `json:"revoked_since,omitempty"`
}

// Describe sums up a verified bundle, given the testimony that it gave and today's signers, which may be nil.
func Describe(v *bundle.Verified, t checks.Testimony, today *config.Signers) Signature {
	s := Signature{
		Signer: t.Signer, Strength: checks.Declared, Commit: v.Commit, PatchDigest: v.PatchDigest,
		PolicyDigest: v.PolicyDigest, ToolVersion: v.ToolVersion, Claims: t.Claims, Result: v.Result,
	}
	if t.Signer.Standing == checks.CI || len(t.Attested) > 0 {
		s.Strength = checks.Attested
	}
	if today != nil {
		s.Revoked = today.Revocation(v.By)
	}
	return s
}

// Verdict is what the key's revocation, if any, makes of the signature.
func (s Signature) Verdict() checks.Verdict {
	switch {
	case s.Revoked == nil:
		return checks.Pass
	case s.Revoked.Compromised:
		return checks.Unverified
	}
	return checks.Warn
}

// Entry is the judgement of one change.
type Entry struct {
	Commit     checks.ObjectID `json:"commit"`
	Subject    string          `json:"subject"`
	Verdict    checks.Verdict  `json:"change_verdict"`
	Archived   bool            `json:"archived"`
	Signatures []Signature     `json:"signatures"`
	// Recorded is the verdict in the archive's unsigned report. It can rest on forge reviews and CI runs that no bundle holds.
	Recorded checks.Verdict `json:"recorded_verdict,omitempty"`
	Report   *checks.Report `json:"report"`
}

// Judge evaluates a merged change by the rules and signers from just before it.
func (h *History) Judge(merge Merge) (*Entry, error) {
	request := gate.Request{
		Base: string(merge.Base), DefaultBranch: string(merge.Base), Head: string(merge.Head().ID),
		TargetBranch: h.Default.DefaultBranch, Initial: merge.Base == "",
	}
	if request.Initial {
		request.DefaultBranch = request.Head
	}
	return h.Evaluate(request)
}

// Evaluate judges any change with the evidence that is filed for it.
func (h *History) Evaluate(request gate.Request) (*Entry, error) {
	c, err := h.Load(request)
	if err != nil {
		return nil, err
	}
	head, err := h.Repo.Resolve(string(c.Change.HeadID))
	if err != nil {
		return nil, err
	}
	keys, err := c.Keys()
	if err != nil {
		return nil, err
	}
	archive, err := h.read(refs.MergedKey(head.ID))
	if err != nil {
		return nil, err
	}
	entry := &Entry{Commit: head.ID, Subject: secrets.Redact(head.Subject()), Archived: len(archive.Files) > 0, Signatures: []Signature{}}
	for _, file := range archive.Files {
		if record := recordOf(file); record.Verdict != "" {
			entry.Recorded = record.Verdict
		}
	}
	// Anyone who can push may have taken the archive's name first, so the other refs count too.
	found, err := h.read(keys...)
	if err != nil {
		return nil, err
	}
	archive.Add(found)
	verified, err := c.Verify(archive)
	if err != nil {
		return nil, err
	}
	if entry.Report, err = c.Judge(verified.Evidence); err != nil {
		return nil, err
	}
	entry.Verdict = entry.Report.Verdict
	if slices.ContainsFunc(verified.Rejected, func(r checks.Rejection) bool { return r.Source == string(refs.MergedKey(head.ID)) }) {
		entry.Verdict = entry.Verdict.Worse(checks.Unverified)
	}
	for i, accepted := range verified.Accepted {
		signature := Describe(accepted.Verified, verified.Testimony[i], h.signers)
		entry.Signatures, entry.Verdict = append(entry.Signatures, signature), entry.Verdict.Worse(signature.Verdict())
	}
	return entry, nil
}

// Prefetch downloads all the evidence outside the archives over one connection, ahead of judging many changes.
func (h *History) Prefetch() error {
	var keys []refs.Key
	for key := range h.index {
		if !key.IsArchive() {
			keys = append(keys, key)
		}
	}
	return h.fetch(keys)
}
