// Package bundle signs and verifies evidence: an in-toto statement in a
// Sigstore bundle. It says who signed; whether the rules trust that signer, and
// whether the statement is about the right change, is for the caller to judge.
//
// Key-signed bundles are handled here. Keyless ones go through [Keyless],
// because Sigstore's client libraries would slow the start of every hook.
package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// The types that name the signed payload.
const (
	// PredicateType carries the format version of [Statement].
	PredicateType = "https://github.com/ownproof/ownproof/evidence/v1"
	// PayloadType is DSSE's name for an in-toto statement.
	PayloadType = "application/vnd.in-toto+json"

	statementType = "https://in-toto.io/Statement/v1"
)

// Statement is what a signer says about one change. Its JSON is the predicate, a stored format.
type Statement struct {
	// Commit and Tree are the in-toto subjects.
	Commit checks.ObjectID `json:"-"`
	Tree   checks.ObjectID `json:"-"`

	Repository   string          `json:"repository"` // the id in the config, which forks share
	Base         checks.ObjectID `json:"base"`
	PatchDigest  checks.Digest   `json:"patch_digest"`
	PolicyDigest checks.Digest   `json:"policy_digest"`
	checks.Claims
	LedgerHead  checks.Digest `json:"ledger_head,omitempty"`
	ToolVersion string        `json:"tool_version"`
	// Result is set when CI countersigns.
	Result *Result `json:"result,omitempty"`
}

// Result is the outcome that a CI job vouches for.
type Result struct {
	Verdict          checks.Verdict `json:"verdict"`
	EvaluationDigest checks.Digest  `json:"evaluation_digest"`
}

type inTotoStatement struct {
	Type          string          `json:"_type"`
	Subject       []subject       `json:"subject"`
	PredicateType string          `json:"predicateType"`
	Predicate     json.RawMessage `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest struct {
		Commit checks.ObjectID `json:"gitCommit,omitempty"`
		Tree   checks.ObjectID `json:"gitTree,omitempty"`
	} `json:"digest"`
}

func (s Statement) encode() ([]byte, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	predicate, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	subjects := []subject{{Name: "commit"}, {Name: "tree"}}
	subjects[0].Digest.Commit, subjects[1].Digest.Tree = s.Commit, s.Tree
	return json.Marshal(inTotoStatement{statementType, subjects, PredicateType, predicate})
}

func decodeStatement(payload []byte) (Statement, error) {
	var outer inTotoStatement
	var s Statement
	if err := json.Unmarshal(payload, &outer); err != nil {
		return s, fmt.Errorf("the payload is not an in-toto statement: %w", err)
	}
	if outer.Type != statementType || outer.PredicateType != PredicateType {
		return s, fmt.Errorf("the statement has the type %.100q, and this version of Ownproof reads %s", outer.PredicateType, PredicateType)
	}
	if err := json.Unmarshal(outer.Predicate, &s); err != nil {
		return s, fmt.Errorf("the statement's predicate is malformed: %w", err)
	}
	if len(outer.Subject) != 2 {
		return s, errors.New("the statement does not name exactly one commit and one tree")
	}
	s.Commit, s.Tree = outer.Subject[0].Digest.Commit, outer.Subject[1].Digest.Tree
	return s, s.validate()
}

// validate lets callers hand the ids to git without looking at them again.
func (s Statement) validate() error {
	if !isObjectID(s.Commit) || !isObjectID(s.Tree) || s.Base != "" && !isObjectID(s.Base) {
		return errors.New("the statement's commit, tree or base is not a git object id")
	}
	return nil
}

func isObjectID(id checks.ObjectID) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(string(id), "0123456789abcdef") == ""
}
