name: Ownproof

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [main]

permissions: {}

# Here the change holds the action itself, so each job takes it from the default branch.
jobs:
  ownproof:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell where the cached checker came from
      checks: write # for the annotations
      contents: read
      pull-requests: read # for reviews, and the members of a queue
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - id: ownproof
        uses: ./

  archive:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell where the cached checker came from
      contents: write # for refs/ownproof/merged/
      pull-requests: read # to find a fork's evidence
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - id: ownproof
        uses: ./
        with:
          mode: archive
