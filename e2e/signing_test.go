//go:build integration

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/bundle/keyless"
)

func cosignVerify(r *repo, file, commit string, args ...string) result {
	r.t.Helper()
	return r.run("cosign", append([]string{"verify-blob-attestation", "--bundle", file, "--type", bundle.PredicateType, "--digestAlg", "gitCommit", "--digest", commit}, args...)...)
}

// The keys are made by OpenSSH, and each signs from its file and from a real ssh-agent.
func testCosignVerifiesKeySignedBundles(t *testing.T) {
	h := newHosted(t, "")
	head := h.branch("topic").write("notes.md", "x").commit("Note")
	socket := filepath.Join(orFatal(os.MkdirTemp("", "agent"))(t), "s")
	agent := h.work.command("ssh-agent", "-D", "-a", socket)
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = agent.Wait(), os.RemoveAll(filepath.Dir(socket)) })
	r := h.work.with("SSH_AUTH_SOCK=" + socket)
	for i := 0; i < 100 && r.run("ssh-add", "-l").exit == 2; i++ {
		time.Sleep(50 * time.Millisecond)
	}
	root := saveFile(t, "root.json", `{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`)
	var other string
	for _, kind := range []string{"ecdsa", "ed25519", "rsa"} {
		key := filepath.Join(h.keys, kind)
		r.run("ssh-keygen", "-q", "-N", "", "-t", kind, "-f", key).exits(0)
		r.run("ssh-add", key).exits(0)
		public := orFatal(ssh.ParsePrivateKey(orFatal(os.ReadFile(key))(t)))(t).PublicKey().(ssh.CryptoPublicKey).CryptoPublicKey()
		asPEM := saveFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: orFatal(x509.MarshalPKIXPublicKey(public))(t)})))
		const file = ".git/reports/verdict.sigstore.json"
		verify := func(commit, key string) result {
			return cosignVerify(r, file, commit, "--key", key, "--trusted-root", root, "--insecure-ignore-tlog")
		}
		for _, signWith := range []string{key, key + ".pub"} {
			serverCheck(r, "--base", "main", "--sign-key", signWith, "--reports", ".git/reports").exits(0).omits("no countersignature")
			verify(head, asPEM).exits(0)
		}
		verify(strings.Repeat("1", 40), asPEM).exits(1)
		if other != "" {
			verify(head, other).exits(1)
		}
		other = asPEM
	}
}

func testKeylessSigning(t *testing.T) {
	s := startSigstore(t)
	root, config := orFatal(os.ReadFile(s.trustedRoot))(t), orFatal(os.ReadFile(s.signingConfig))(t)
	h := newHosted(t, ciSuite)
	h.work.write(".ownproof/signing_config.json", string(config)).write(bundle.TrustedRootPath, string(root))
	h.work.write(".ownproof/signers.toml", h.work.read(".ownproof/signers.toml")+fmt.Sprintf(
		"[[signer]]\nname = \"ada\"\nrole = \"contributor\"\nidentities = [{issuer = \"%[1]s/person\", subject = %[2]q}]\n"+
			"[[ci]]\nissuer = \"%[1]s/ci\"\nrepository = \"https://forge.test/acme/app\"\nworkflow = \".github/workflows/ownproof.yml\"\nref = \"refs/heads/main\"\n",
		s.issuer, signingEmail)).commit("Trust the instance")
	h.work.git("push", "-q", "origin", "main")
	head := h.branch("topic").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	request := h.open("acme/app")

	// A person logs in, by way of ownproof-check. This browser follows the redirects and no more.
	browser := saveFile(t, "xdg-open", "#!/bin/sh\n"+orFatal(exec.LookPath("curl"))(t)+` -sL "$1" >/dev/null 2>&1 &`)
	t.Setenv("PATH", strings.Join([]string{filepath.Dir(browser), binDir, os.Getenv("PATH")}, string(os.PathListSeparator)))
	for _, name := range []string{"CI", "SIGSTORE_ID_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL"} {
		t.Setenv(name, "")
	}
	h.ownWith(orFatal(bundle.Open(t.Context(), bundle.SigningSettings{Method: bundle.MethodKeyless, SigningConfig: s.signingConfig}, ""))(t), "acme/app")

	job := h.pullJob(request, "")
	job.run("ownproof-check", "fetch").exits(0)
	job.write(".git/tests.json", job.ownproof("test", "--base", h.work.git("rev-parse", "main"), "--json").stdout)
	serverCheck(job, "--sign", "--tests", ".git/tests.json").exits(0).says("no identity token")
	identified := job.with("ACTIONS_ID_TOKEN_REQUEST_URL="+s.issuer+"/ci/job?v=1", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job")
	report := serverCheck(identified, "--sign", "--tests", ".git/tests.json").exits(0).omits("no countersignature").report(checks.Warn)
	if !slices.Equal(report.Ownership.Owners, []string{"ada"}) {
		t.Errorf("ownership: %+v", report.Ownership)
	}

	const file = ".git/job/ownproof-reports/verdict.sigstore.json"
	data, workflow := []byte(job.read(file)), "https://forge.test/"+signingWorkflow
	verified := orFatal(bundle.Verify(data, bundle.Trust{Root: root}))(t)
	if want := (bundle.Result{Verdict: checks.Warn, EvaluationDigest: report.EvaluationDigest}); *verified.Result != want || verified.By.Subject != workflow {
		t.Errorf("got %+v by %+v", verified.Result, verified.By)
	}
	cosignVerify(job, file, head, "--trusted-root", s.trustedRoot, "--insecure-ignore-sct", "--use-signed-timestamps",
		"--certificate-identity", workflow, "--certificate-oidc-issuer", s.issuer+"/ci").exits(0)
	for identity, exit := range map[string]int{workflow: 0, signingEmail: 4} {
		job.run("ownproof-check", "keyless", "verify", file, "--digest", "gitCommit:"+head, "--issuer", s.issuer+"/ci", "--identity", identity).exits(exit)
	}
	// The trusted job's signature carries its test runs to a check that made none.
	serverCheck(h.pullJob(request, "")).exits(3)
	serverCheck(h.pullJob(request, ""), "--evidence", filepath.Join(job.dir, file)).exits(0)

	payload := strings.Index(string(data), `"payload":`)
	for i := payload + 20; i < payload+600; i += 7 {
		changed := slices.Clone(data)
		changed[i] ^= 1
		if _, err := bundle.Verify(changed, bundle.Trust{Root: root, Keyless: keyless.Sigstore{}}); err == nil {
			t.Fatalf("a change to byte %d went unnoticed", i)
		}
	}
	if _, err := bundle.Verify(data, bundle.Trust{}); err == nil {
		t.Error("verified without a trusted root")
	}
}
