package weakened

import "github.com/ownproof/ownproof/checks"

var (
	testDeleted = checks.Rule{
		ID: "OWNPROOF-TEST-010", Name: "test-deleted", Severity: checks.High,
		Summary: "A test is deleted, commented out or no longer collected, while the code it tested stays.",
		Why:     "A suite passes more easily without the test, and nothing guards that behaviour any more.",
		Fix:     "Restore the test and make it pass, or replace it with one for the new behaviour.",
		Before:  "def _test_refund(): ...", After: "def test_refund(): ...",
	}
	testSkipped = checks.Rule{
		ID: "OWNPROOF-TEST-011", Name: "test-skipped", Severity: checks.High,
		Summary: "A test is newly skipped.",
		Why:     "A skipped test cannot fail, yet the run still reads as green.",
		Fix:     "Remove the skip and make the test pass.",
		Before:  "it.skip('refuses an expired token', ...)", After: "it('refuses an expired token', ...)",
	}
	testFocused = checks.Rule{
		ID: "OWNPROOF-TEST-012", Name: "test-focused", Severity: checks.High,
		Summary: "A test is focused with `only`, `fit` or `focus`.",
		Why:     "The runner leaves out the other tests without a word.",
		Fix:     "Remove the focus, and pick tests on the command line instead.",
		Before:  "describe.only('login', ...)", After: "describe('login', ...)",
	}
	expectedFailure = checks.Rule{
		ID: "OWNPROOF-TEST-013", Name: "expected-failure", Severity: checks.High,
		Summary: "A test is newly marked as expected to fail.",
		Why:     "The test now passes because the behaviour is broken.",
		Fix:     "Remove the mark and mend the code.",
		Before:  "@pytest.mark.xfail\ndef test_refund(): ...", After: "def test_refund(): ...",
	}
	assertionsRemoved = checks.Rule{
		ID: "OWNPROOF-TEST-014", Name: "assertions-removed", Severity: checks.High,
		Summary: "A test loses assertions and gains nothing in their place.",
		Why:     "The test still counts as passed, but checks less than it did.",
		Fix:     "Restore the assertions, with the new expected values if the behaviour changed on purpose.",
		Before:  "def test_total():\n    total(cart)", After: "def test_total():\n    assert total(cart) == 42",
	}
	trivialAssertion = checks.Rule{
		ID: "OWNPROOF-TEST-015", Name: "trivial-assertion", Severity: checks.High,
		Summary: "An assertion cannot fail.",
		Why:     "It holds whatever the code does, so it only looks like a check.",
		Fix:     "Compare what the code gives with what it should give.",
		Before:  "expect(true).toBe(true)", After: "expect(total(cart)).toBe(42)",
	}
	thresholdLowered = checks.Rule{
		ID: "OWNPROOF-TEST-016", Name: "coverage-threshold-lowered", Severity: checks.High,
		Summary: "A minimum of coverage is lowered or removed.",
		Why:     "Untested code that used to fail the build now passes it.",
		Fix:     "Restore the minimum, and test the new code.",
		Before:  "fail_under = 60", After: "fail_under = 90",
	}
	testsExcluded = checks.Rule{
		ID: "OWNPROOF-TEST-017", Name: "tests-excluded", Severity: checks.Medium,
		Summary: "A runner's configuration newly leaves out tests, or hides code from coverage.",
		Why:     "What is excluded does not show as skipped or uncovered in any report.",
		Fix:     "Remove the exclusion.",
		Before:  "pytest --ignore=tests/test_refund.py", After: "pytest",
	}
	failureIgnored = checks.Rule{
		ID: "OWNPROOF-TEST-018", Name: "failure-ignored", Severity: checks.High,
		Summary: "A test command can no longer fail, or no longer runs tests.",
		Why:     "The build stays green whatever the tests find.",
		Fix:     "Let the command's exit status through.",
		Before:  "go test ./... || true", After: "go test ./...",
	}
)

// Rules lists the rules that [Check] reports.
func Rules() []checks.Rule {
	return []checks.Rule{
		testDeleted, testSkipped, testFocused, expectedFailure, assertionsRemoved, trivialAssertion, thresholdLowered, testsExcluded, failureIgnored,
	}
}
