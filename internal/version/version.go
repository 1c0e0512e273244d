// Package version names this build.
package version

// Number is the release. Release builds set it with -ldflags -X.
var Number = "0.1.0"

// RuleSet goes up whenever a rule changes what it finds. The evaluation digest covers it.
const RuleSet = "1"
