package forge

import (
	"context"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// judgeWithForge adds what the forge says of authors and reviewers, where the
// target's rules take its word. It asks only when the answer could matter.
func (c *Checkout) judgeWithForge(ctx context.Context, j *Judged, evidence checks.Evidence) (*checks.Report, error) {
	rules := j.Case.Rules
	if j.request.Number == 0 || rules.Signers == nil {
		return j.Case.Judge(evidence)
	}
	var notes []string
	try := func(what string, err error) bool {
		if err != nil {
			notes = append(notes, "could not ask the forge for "+what+": "+err.Error())
		}
		return err == nil
	}
	has := func(want func(checks.Testimony) bool) bool { return slices.ContainsFunc(evidence.Testimony, want) }
	askKeys := rules.Config.Forge.AuthorKeys && has(func(t checks.Testimony) bool { return t.Signer.Standing == checks.Stranger && len(t.Ownership) > 0 })
	if j.request.Author.Login == "" && (askKeys || rules.Config.Forge.Reviews || has(func(t checks.Testimony) bool { return len(t.Approvals) > 0 })) {
		full, err := c.host.Request(ctx, j.request.Number)
		j.request.Author = full.Author
		try("the author", err)
	}
	author := c.person(rules.Signers, j.request.Author)
	for i := range evidence.Testimony {
		if signer := &evidence.Testimony[i].Signer; author != nil && signer.Standing == checks.Enrolled && signer.Name == author.Name {
			signer.Author = true
		}
	}
	// Someone who is enrolled answers to their entry, and to its passkeys.
	if askKeys && author == nil && j.request.Author.Login != "" {
		if lines, err := c.host.SigningKeys(ctx, j.request.Author); try("the author's signing keys", err) {
			acceptKeys(evidence.Testimony, j.request.Author, lines)
		}
	}
	report, err := j.Case.Judge(evidence)
	if err != nil {
		return nil, err
	}
	if review := reviewOf(report); rules.Config.Forge.Reviews && len(review.Fingerprints) > 0 && j.request.Author.Login != "" {
		approvers, err := c.host.Approvers(ctx, j.request)
		try("reviews", err)
		for _, approver := range approvers {
			person := c.person(rules.Signers, approver)
			if person == nil {
				continue
			} else if len(person.Passkeys) > 0 {
				notes = append(notes, "the review by "+person.Name+" is no approval: they have a passkey, so only `ownproof approve` counts")
				continue
			}
			signer := j.Case.Enrolled(*person)
			signer.Author = signer.Author || person == author
			evidence.Testimony = append(evidence.Testimony, checks.Testimony{Signer: signer, Claims: checks.Claims{Approvals: []checks.Approval{review}}})
		}
		if report, err = j.Case.Judge(evidence); err != nil {
			return nil, err
		}
	}
	report.Notes = append(report.Notes, notes...)
	return report, nil
}

// person returns whom the signers file lists with an account's login, or nil.
func (c *Checkout) person(signers *config.Signers, account Account) *config.Person {
	for i, person := range signers.People {
		login := person.GitHub
		if c.host.Name() == "gitlab" {
			login = person.GitLab
		}
		if login != "" && strings.EqualFold(strings.TrimPrefix(login, "@"), account.Login) {
			return &signers.People[i]
		}
	}
	return nil
}

func acceptKeys(testimony []checks.Testimony, author Account, lines []string) {
	for _, line := range lines {
		key, err := bundle.ParseKey(line)
		for i := range testimony {
			if signer := &testimony[i].Signer; err == nil && signer.Standing == checks.Stranger && signer.Key == key.Fingerprint {
				signer.Standing, signer.Name = checks.ForgeKey, "@"+author.Login
			}
		}
	}
}

// reviewOf is what a review accepts: the findings that ask for approval, and never a block.
func reviewOf(report *checks.Report) checks.Approval {
	review := checks.Approval{Patch: report.PatchDigest, Reason: "an approving review of the head commit"}
	for _, f := range report.Findings {
		if f.Effect == checks.EffectApproval {
			review.Fingerprints = append(review.Fingerprints, f.Fingerprint)
		}
	}
	review.Waives = review.Fingerprints
	return review
}
