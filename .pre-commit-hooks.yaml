# The first two build Ownproof from this repository; the -system ones use the ownproof on PATH.
- &commit
  id: ownproof-commit
  name: ownproof
  description: Scan what is being committed for secrets and unsafe configuration.
  entry: ownproof hook pre-commit
  language: golang
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
  verbose: true # or warnings would be hidden
  minimum_pre_commit_version: 3.2.0

- &push
  <<: *commit
  id: ownproof-push
  description: Judge what is being pushed, and send its evidence.
  entry: ownproof hook pre-push
  stages: [pre-push]

- <<: *commit
  id: ownproof-commit-system
  language: system

- <<: *push
  id: ownproof-push-system
  language: system
