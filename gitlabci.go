// Package ownproof holds the files at the top of the repository that the programs carry with them.
package ownproof

import _ "embed" // for the files below

// GitLabTemplate is .gitlab-ci-template.yml, which `ownproof init --ci gitlab` copies.
//
//go:embed .gitlab-ci-template.yml
var GitLabTemplate string
