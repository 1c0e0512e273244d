name: Ownproof
description: Recompute a change's verdict from its commits, and verify its signed evidence.
branding: {icon: shield, color: green}

inputs:
  mode:
    description: >-
      `check` judges the change. `archive` keeps a merged change's evidence.
      `test` runs the repository's suites, and belongs in a job of its own with no write permission.
    default: check
  base:
    description: The branch or commit being merged into. By default the event says.
    default: ""
  head:
    description: The commit to check. By default the event says.
    default: ""
  strict:
    description: With `false`, the verdict is only reported. An error still fails the job.
    default: "true"
  fail-on:
    description: The mildest verdict that fails the job, `warn`, `block` or `never`.
    default: block
  token:
    description: Fetches from a private repository and posts the check run. The verdict needs none.
    default: ${{ github.token }}
  comment:
    description: "Keep one comment on the pull request up to date. Needs `pull-requests: write`."
    default: "false"
  sign:
    description: "Countersign the verdict with the job's Sigstore identity. Needs `id-token: write`."
    default: "false"
  tests:
    description: The `tests` output of a job that ran this action with `mode` set to `test`.
    default: ""

outputs:
  verdict:
    description: pass, warn, approval, block, unverified, invalid or error.
    value: ${{ steps.check.outputs.verdict }}
  exit-code:
    description: The exit code of ownproof-check.
    value: ${{ steps.check.outputs.exit-code }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.check.outputs.json }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.check.outputs.sarif }}
  summary:
    description: The path of the Markdown summary.
    value: ${{ steps.check.outputs.summary }}
  bundle:
    description: The path of the countersigned verdict, if there is one.
    value: ${{ steps.check.outputs.bundle }}
  tests:
    description: In `test` mode, the receipts to pass to the checking job.
    value: ${{ steps.test.outputs.receipts }}

runs:
  using: composite
  steps:
    - name: Identify this version
      id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        MODE: ${{ inputs.mode }}
        STRICT: ${{ inputs.strict }}
      run: |
        case $MODE:$STRICT in
          check:true | check:false | archive:true | archive:false | test:*) ;;
          *) echo "::error::mode is check, archive or test, and strict is true or false."; exit 64 ;;
        esac
        digest=$(find . -name .git -prune -o -type f -exec git hash-object --no-filters -- {} + | sort | git hash-object --stdin)
        echo "key=ownproof-$RUNNER_OS-$RUNNER_ARCH-$digest" >>"$GITHUB_OUTPUT"

    - name: Restore the programs
      id: restore
      continue-on-error: true
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/ownproof/bin

    # A pull request's own code can write to its cache. So the programs count
    # only if every entry under their key was saved from the default branch.
    - name: Check where they came from
      id: cache
      shell: bash
      env:
        HIT: ${{ steps.restore.outputs.cache-hit }}
        KEY: ${{ steps.source.outputs.key }}
        BRANCH: ${{ github.event.repository.default_branch }}
        TOKEN: ${{ inputs.token }}
      run: |
        entries() {
          curl -fsS --max-time 20 --get -H @- --data-urlencode "key=$KEY" "$@" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/caches" <<<"Authorization: Bearer $TOKEN" |
            sed -n 's/.*"total_count": *\([1-9][0-9]*\).*/\1/p'
        }
        if [ "$HIT" = true ] && all=$(entries) && own=$(entries --data-urlencode "ref=refs/heads/$BRANCH") &&
          [ -n "$all" ] && [ "$all" = "$own" ]; then
          echo "need=nothing" >>"$GITHUB_OUTPUT"
        else
          rm -rf "$RUNNER_TEMP/ownproof/bin"
          if command -v go >/dev/null; then echo "need=build"; else echo "need=go"; fi >>"$GITHUB_OUTPUT"
        fi

    - name: Install Go
      if: steps.cache.outputs.need == 'go'
      uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
      with:
        go-version: "1.26"
        cache: false

    - name: Build the programs from this action's source
      if: steps.cache.outputs.need != 'nothing'
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        CGO_ENABLED: "0"
        GOTOOLCHAIN: auto
        GOWORK: "off"
      run: go build -buildvcs=false -trimpath -ldflags='-s -w' -o "$RUNNER_TEMP/ownproof/bin/" ./cmd/ownproof ./cmd/ownproof-check

    - name: Save the programs
      if: >-
        steps.restore.outputs.cache-hit != 'true' && github.event_name == 'push' &&
        github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
      continue-on-error: true
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/ownproof/bin

    - name: Check the change
      id: check
      if: inputs.mode != 'test'
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        FAIL_ON: ${{ inputs.strict == 'false' && 'never' || inputs.fail-on }}
        COMMENT: ${{ inputs.comment }}
        SIGN: ${{ inputs.sign }}
        TESTS: ${{ inputs.tests }}
        OWNPROOF_TOKEN: ${{ inputs.token }}
      run: |
        home=$RUNNER_TEMP/ownproof
        args=(--fail-on="$FAIL_ON" --sign="$SIGN" --reports="$home/reports")
        if [ "$MODE" = archive ]; then
          args=(archive "${args[@]}")
        else
          args+=(--base="$BASE" --head="$HEAD" --comment="$COMMENT")
        fi
        if [ -n "$TESTS" ]; then
          base64 --decode <<<"$TESTS" | gzip -d >"$home/tests.json"
          args+=(--tests="$home/tests.json")
        fi
        "$home/bin/ownproof-check" "${args[@]}"

    - name: Fetch the target branch
      id: fetch
      if: inputs.mode == 'test'
      shell: bash
      env:
        OWNPROOF_TOKEN: ${{ inputs.token }}
      run: '"$RUNNER_TEMP/ownproof/bin/ownproof-check" fetch'

    # This step gets no token. A failed run is evidence too, and the check weighs it.
    - name: Run the suites
      id: test
      if: inputs.mode == 'test' && steps.fetch.outputs.head != ''
      shell: bash
      env:
        BASE: ${{ inputs.base || steps.fetch.outputs.base }}
        HEAD: ${{ inputs.head || steps.fetch.outputs.head }}
      run: |
        home=$RUNNER_TEMP/ownproof
        git checkout --quiet --detach "$HEAD"
        "$home/bin/ownproof" test --base="$BASE" --json >"$home/tests.json" || echo "::warning::Not every suite passed."
        echo "receipts=$(gzip <"$home/tests.json" | base64 | tr -d '\n')" >>"$GITHUB_OUTPUT"
