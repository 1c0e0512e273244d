package workflows

import "github.com/ownproof/ownproof/checks"

// Rules lists every rule of this check.
func Rules() []checks.Rule {
	return []checks.Rule{
		widerPermissions, untrustedCheckout, scriptInjection, promptInjection, unpinnedRule,
		checkRemoved, checkDefused, gateChanged, allSecretsRule, unreadable,
	}
}

var (
	widerPermissions = checks.Rule{
		ID: "OWNPROOF-FLOW-001", Name: "wider-token-permissions", Severity: checks.High,
		Summary: "A job's token may write something that it could not, or is no longer limited.",
		Why:     "Every step of the job, and every action and dependency that it runs, can use the token.",
		Fix:     "Grant only the scopes that are needed, on the one job that needs them.",
		Before:  "permissions: write-all",
		After:   "permissions:\n  contents: read",
	}
	untrustedCheckout = checks.Rule{
		ID: "OWNPROOF-FLOW-002", Name: "untrusted-checkout", Severity: checks.Critical,
		Summary: "A job that a stranger can start with privileges checks out a pull request's code.",
		Why:     "Building or testing that code gives its author the repository's secrets and token.",
		Fix:     "Run the code on pull_request, and pass its results as data to the privileged job.",
		Before:  "on: pull_request_target\n…\n- uses: actions/checkout@v5\n  with:\n    ref: ${{ github.event.pull_request.head.sha }}\n- run: npm test",
		After:   "on: pull_request\n…\n- uses: actions/checkout@v5\n- run: npm test",
	}
	scriptInjection = checks.Rule{
		ID: "OWNPROOF-FLOW-003", Name: "script-injection", Severity: checks.Critical,
		Summary: "A title, comment, commit message or branch name is pasted into a script, or evaluated by one.",
		Why:     "The text is run as code, so whoever writes it can run commands in the job.",
		Fix:     "Pass it in an environment variable, and use that in double quotes without eval.",
		Before:  `- run: echo "${{ github.event.issue.title }}"`,
		After:   "- run: echo \"$TITLE\"\n  env:\n    TITLE: ${{ github.event.issue.title }}",
	}
	promptInjection = checks.Rule{
		ID: "OWNPROOF-FLOW-004", Name: "prompt-injection", Severity: checks.Critical,
		Summary: "Text that an outsider writes reaches the prompt of a coding agent in CI.",
		Why:     "An agent may follow instructions in it, with the job's tools, token and secrets.",
		Fix:     "Let only maintainers start the job, and give the agent no tool or secret that the text's author should not have.",
		Before:  "- uses: anthropics/claude-code-action@<commit>\n  with:\n    prompt: Fix ${{ github.event.issue.body }}",
		After:   "- uses: anthropics/claude-code-action@<commit>\n  with:\n    prompt: Update the changelog from the commits on main.",
	}
	unpinnedRule = checks.Rule{
		ID: "OWNPROOF-FLOW-005", Name: "unpinned-action", Severity: checks.Medium,
		Summary: "A third party's action, image, workflow, component or remote include is newly used without a pin.",
		Why:     "Whoever controls it can change what runs in your jobs, with no change here.",
		Fix:     "Name a full commit or a digest, with the version in a comment.",
		Before:  "- uses: someone/deploy@v2",
		After:   "- uses: someone/deploy@<40 hex digits> # v2.1.0",
	}
	checkRemoved = checks.Rule{
		ID: "OWNPROOF-FLOW-006", Name: "check-removed", Severity: checks.High,
		Summary: "A test, lint or security step is gone, and nothing of its kind replaces it.",
		Why:     "CI stays green without checking what it did.",
		Fix:     "Put the step back, or replace it in the same change.",
		Before:  "- run: npm run build",
		After:   "- run: npm run build\n- run: npm test",
	}
	checkDefused = checks.Rule{
		ID: "OWNPROOF-FLOW-007", Name: "check-cannot-fail", Severity: checks.High,
		Summary: "A test, lint or security step is allowed to fail, is switched off, or no longer runs on changes.",
		Why:     "CI stays green whatever the step finds.",
		Fix:     "Mend what fails. Put a step that is meant to be optional in a job of its own.",
		Before:  "- run: npm test\n  continue-on-error: true",
		After:   "- run: npm test",
	}
	gateChanged = checks.Rule{
		ID: "OWNPROOF-FLOW-008", Name: "gate-job-changed", Severity: checks.Critical,
		Summary: "The CI job or include that runs Ownproof is added, changed or removed.",
		Why:     "That job enforces every other rule, and a change can edit the job that judges it.",
		Fix:     "Make the edit in a change of its own, for a maintainer to approve.",
		Before:  "ownproof:\n  if: false",
		After:   "ownproof:\n  if: always()",
	}
	allSecretsRule = checks.Rule{
		ID: "OWNPROOF-FLOW-009", Name: "all-secrets-exposed", Severity: checks.High,
		Summary: "Every secret is handed to a step, or to a workflow in another repository.",
		Why:     "One faulty or hostile step then has all of them.",
		Fix:     "Pass the secrets that are needed, by name.",
		Before:  "env:\n  SECRETS: ${{ toJSON(secrets) }}",
		After:   "env:\n  NPM_TOKEN: ${{ secrets.NPM_TOKEN }}",
	}
	unreadable = checks.Rule{
		ID: "OWNPROOF-FLOW-010", Name: "unreadable-workflow", Severity: checks.High,
		Summary: "A changed CI file is not valid YAML, or is past a limit.",
		Why:     "Either the forge will not run it, or it will run something that was not checked.",
		Fix:     "Mend the file at the line that is named.",
		Before:  "run: echo a: b",
		After:   `run: "echo a: b"`,
	}
)
