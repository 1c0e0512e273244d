package forge

import (
	"context"
	"fmt"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/refs"
)

// SigningConfigPath names a private Sigstore instance for CI to sign with. It is read from the default branch.
const SigningConfigPath = ".ownproof/signing_config.json"

// KeylessSigner signs with the job's own identity.
func (j Judged) KeylessSigner(keyless bundle.Keyless) (bundle.Signer, error) {
	settings, err := checks.ReadPath(j.Case.Repo.Tree(j.Case.Target.Default.Tree), SigningConfigPath, config.MaxSize)
	return bundle.KeylessSigner(keyless, settings), err
}

// Countersign returns a bundle that vouches for the verdict, and for the job's own test runs.
func (j Judged) Countersign(ctx context.Context, signer bundle.Signer) ([]byte, error) {
	statement, err := j.Case.Statement(checks.Claims{Tests: j.Tests})
	if err != nil {
		return nil, err
	}
	statement.Result = &bundle.Result{Verdict: j.Report.Verdict, EvaluationDigest: j.Report.EvaluationDigest}
	return bundle.Sign(ctx, signer, statement)
}

// Merged reports whether the job is for a push to the target, or was given its range by hand.
func (c *Checkout) Merged() bool {
	return c.host == nil || c.job.Kind == ForPush || c.job.Kind == ForNothing
}

// Archive keeps a merged change's accepted bundles for good, after the files given.
// It reports false when the commit already has an archive.
func (c *Checkout) Archive(j Judged, files ...refs.File) (written bool, err error) {
	// Strangers can add bundles, and an archive holds only so many.
	accepted := slices.Clone(j.Accepted)
	stranger := func(a gate.Accepted) int {
		if j.Case.Signer(a.By).Standing == checks.Stranger {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(accepted, func(a, b gate.Accepted) int { return stranger(a) - stranger(b) })
	for _, a := range accepted[:min(len(accepted), refs.MaxPerKey-len(files))] {
		files = append(files, refs.BundleFile(a.File.Data))
	}
	if written, err = refs.Archive(c.repo, c.remote, j.Report.Head, files); err != nil {
		return false, &checks.Failure{Verdict: checks.Error, Err: fmt.Errorf("archiving %s: %w", j.Report.Head.Short(), err),
			Hint: "let the job push: `contents: write` on GitHub; on GitLab, job token pushes, or OWNPROOF_TOKEN with the scope write_repository"}
	}
	return written, nil
}
