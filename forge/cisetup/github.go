package cisetup

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	workflowPath = ".github/workflows/ownproof.yml"

	workflowHead = `name: Ownproof

on:
  pull_request:
    # "edited" covers a change of target branch.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [%s]

permissions: {}

jobs:
`
	testJob = `  # This job runs the change's code, so it can write nothing.
  tests:
    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell where the cached checker came from
      contents: read
    outputs:
      tests: ${{ steps.ownproof.outputs.tests }}
    steps:
%s
`
	checkJob = `  ownproof:
    # A skipped job would count as a pass.
    if: always() && github.event_name != 'push'
%s    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell where the cached checker came from
      checks: write # for the annotations
      contents: read
      pull-requests: read # for reviews, and the members of a queue
    steps:
%s
`
	archiveJob = `  archive:
    if: always() && github.event_name == 'push'
%s    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell where the cached checker came from
      contents: write # for refs/ownproof/merged/
      pull-requests: read # to find a fork's evidence
    steps:
%s`
	checkoutStep = `      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
`
	// The tool goes under .git, where no change can put a file and no suite sees one.
	fetchStep = `      - name: Fetch Ownproof
        env:
          TOOL: %s
        run: |
          : "${TOOL:?set the Actions variable OWNPROOF_TOOL to GIT_URL@COMMIT}"
          rm -rf .git/ownproof-tool
          git init --quiet .git/ownproof-tool
          git -C .git/ownproof-tool fetch --quiet --depth 1 -- "${TOOL%%@*}" "${TOOL##*@}"
          git -C .git/ownproof-tool checkout --quiet FETCH_HEAD
`
)

func (in *installer) gitHub() {
	needs, test := "", ""
	var receipts []string
	if in.Tests {
		needs, receipts = "    needs: tests\n", []string{"tests: ${{ needs.tests.outputs.tests }}"}
		test = fmt.Sprintf(testJob, in.steps("mode: test"))
		in.step("in " + workflowPath + ", add the steps that install what the suites need to the job `tests`")
	}
	in.create(workflowPath, fmt.Sprintf(workflowHead, strconv.Quote(in.Branch))+test+
		fmt.Sprintf(checkJob, needs, in.steps(receipts...))+
		fmt.Sprintf(archiveJob, needs, in.steps(append([]string{"mode: archive"}, receipts...)...)))
}

// steps checks out the repository and runs the action with some inputs.
func (in *installer) steps(inputs ...string) string {
	steps, action := checkoutStep, in.Tool
	if in.Tool == "" || isURL(in.Tool) {
		source := "${{ vars.OWNPROOF_TOOL }}"
		if in.Tool != "" {
			source = in.Tool
		}
		steps, action = steps+fmt.Sprintf(fetchStep, source), "./.git/ownproof-tool"
	}
	steps += "      - id: ownproof\n        uses: " + action + "\n"
	if len(inputs) > 0 {
		steps += "        with:\n          " + strings.Join(inputs, "\n          ") + "\n"
	}
	return steps
}
