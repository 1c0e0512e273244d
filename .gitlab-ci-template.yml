# Ownproof's jobs for GitLab CI. Include this file with `inputs:`.
spec:
  inputs:
    tool:
      description: Where Ownproof's source lives, as GIT_URL@COMMIT. Empty uses $OWNPROOF_TOOL, or else the programs in the image.
      default: ""
    image:
      description: An image with git and either Go or Ownproof.
      default: golang:1.26
    stage:
      default: test
    base:
      description: The branch or commit being merged into. By default the pipeline says.
      default: ""
    head:
      description: The commit to check. By default the pipeline says.
      default: ""
    strict:
      description: With false, the verdict is only reported. An error still fails the job.
      type: boolean
      default: true
    fail-on:
      description: The mildest verdict that fails the job.
      options: [warn, block, never]
      default: block
    token:
      description: The name of a variable that holds an access token, for the commit status and the note. The verdict needs none.
      regex: ^[A-Za-z_][A-Za-z0-9_]*$
      default: OWNPROOF_TOKEN
    comment:
      description: Keep one note on the merge request up to date.
      type: boolean
      default: false
    sign:
      description: Countersign the verdict with the job's Sigstore identity.
      type: boolean
      default: false
    tests:
      description: Run the repository's suites in a job of their own, and count them as CI evidence.
      type: boolean
      default: false
    test-image:
      description: An image with git and whatever the suites need.
      default: golang:1.26
---
.ownproof:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  # The project's before_script, services and cache would run or hold the change's code.
  inherit:
    default: [tags]
  variables:
    OWNPROOF_IN_TOOL: "$[[ inputs.tool ]]"
    OWNPROOF_IN_BASE: "$[[ inputs.base ]]"
    OWNPROOF_IN_HEAD: "$[[ inputs.head ]]"
    OWNPROOF_IN_STRICT: "$[[ inputs.strict ]]"
    OWNPROOF_IN_FAIL_ON: "$[[ inputs.fail-on ]]"
    OWNPROOF_IN_TOKEN: "$[[ inputs.token ]]"
    OWNPROOF_IN_COMMENT: "$[[ inputs.comment ]]"
    OWNPROOF_IN_SIGN: "$[[ inputs.sign ]]"
    OWNPROOF_IN_TESTS: "$[[ inputs.tests ]]"
  before_script:
    - |
      tool=${OWNPROOF_IN_TOOL:-${OWNPROOF_TOOL:-}}
      if [ -n "$tool" ]; then
        built=$(mktemp -d)
        git init --quiet "$built/src"
        git -C "$built/src" fetch --quiet --depth 1 -- "${tool%@*}" "${tool##*@}"
        git -C "$built/src" checkout --quiet FETCH_HEAD
        CGO_ENABLED=0 GOWORK=off go build -C "$built/src" -buildvcs=false -trimpath -ldflags='-s -w' -o "$built/bin/" ./cmd/ownproof ./cmd/ownproof-check
        export PATH="$built/bin:$PATH"
      elif ! command -v ownproof-check >/dev/null; then
        echo "Say where Ownproof lives: set the input 'tool', or the variable OWNPROOF_TOOL, to GIT_URL@COMMIT."
        exit 64
      fi

.ownproof-judge:
  extends: .ownproof
  needs:
    - job: ownproof-tests
      optional: true
  id_tokens:
    SIGSTORE_ID_TOKEN:
      aud: sigstore
  script:
    - |
      OWNPROOF_TOKEN=$(printenv "$OWNPROOF_IN_TOKEN" || true)
      export OWNPROOF_TOKEN
      [ "$OWNPROOF_IN_STRICT" = true ] || OWNPROOF_IN_FAIL_ON=never
      set -- --fail-on="$OWNPROOF_IN_FAIL_ON" --sign="$OWNPROOF_IN_SIGN" --reports=ownproof-reports
      [ "$OWNPROOF_IN_TESTS" = false ] || set -- "$@" --tests=ownproof-tests.json
      rm -rf ownproof-reports
      if [ "$CI_JOB_NAME" = ownproof-archive ]; then
        ownproof-check archive "$@"
      else
        ownproof-check "$@" --base="$OWNPROOF_IN_BASE" --head="$OWNPROOF_IN_HEAD" --comment="$OWNPROOF_IN_COMMENT"
      fi
  artifacts:
    when: always
    paths: [ownproof-reports]
    reports:
      codequality: ownproof-reports/codequality.json
      junit: ownproof-reports/junit.xml

ownproof:
  extends: .ownproof-judge
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

ownproof-archive:
  extends: .ownproof-judge
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

.ownproof-for-tests:
  extends: .ownproof
  rules:
    - if: $OWNPROOF_IN_TESTS != "true"
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# The suites' image need not have Go, so the programs come as an artifact.
ownproof-build:
  extends: .ownproof-for-tests
  needs: []
  script:
    - rm -rf ownproof-bin && mkdir ownproof-bin
    - cp "$(command -v ownproof)" "$(command -v ownproof-check)" ownproof-bin/
  artifacts:
    paths: [ownproof-bin]
    expire_in: 1 day

# A failed run is evidence too, and the check weighs it.
ownproof-tests:
  extends: .ownproof-for-tests
  image: $[[ inputs.test-image ]]
  needs: [ownproof-build]
  before_script: []
  script:
    - |
      built=$(mktemp -d)
      mv ownproof-bin/* "$built/"
      range=$("$built/ownproof-check" fetch)
      unset "$OWNPROOF_IN_TOKEN" OWNPROOF_TOKEN CI_JOB_TOKEN CI_REPOSITORY_URL CI_REGISTRY_PASSWORD CI_DEPENDENCY_PROXY_PASSWORD
      git checkout --quiet --detach "${OWNPROOF_IN_HEAD:-${range#*..}}"
      "$built/ownproof" test --base="${OWNPROOF_IN_BASE:-${range%..*}}" --json >"$built/tests.json" || echo "Not every suite passed."
      rm -rf ownproof-tests.json
      mv "$built/tests.json" ownproof-tests.json
  artifacts:
    paths: [ownproof-tests.json]
    expire_in: 1 week
