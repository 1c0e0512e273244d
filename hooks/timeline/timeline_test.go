package timeline

import (
	"os"
	"slices"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/ledger/store"
)

// The fixture's first events are in Badger alone, and its last in the journal alone.
func TestALedgerOfFormat1StillOpens(t *testing.T) {
	ledger := store.In(t.TempDir())
	if err := os.CopyFS(ledger.Dir(), os.DirFS("testdata/ledger-v1")); err != nil {
		t.Fatal(err)
	}
	if _, err := ledger.Append(store.Entry{Kind: store.KindSigned}); err != nil {
		t.Fatal(err)
	}
	timeline, err := Read(ledger, Query{})
	if err != nil {
		t.Fatal(err)
	}
	var labels []string
	for _, item := range timeline.Events {
		labels = append(labels, item.Label())
	}
	if !slices.Equal(labels, []string{"passed", "denied", "test", "passed", "signed"}) || timeline.Events[0].Action.Result.ExitCode != 2 {
		t.Errorf("got %v", labels)
	}
}

func TestWhatCountsAsDeclared(t *testing.T) {
	powers := []checks.Capability{
		{Kind: checks.ProcessExec, Resource: "npm test *"}, {Kind: checks.FSWrite, Resource: "./src/**"},
		{Kind: checks.MCPCall, Resource: "github/*"}, {Kind: checks.NetworkConnect, Resource: "*.example.com"},
	}
	for use, undeclared := range map[broker.Use]bool{
		{Kind: checks.ProcessExec, Resource: "npm"}: false, {Kind: checks.ProcessExec, Resource: "curl"}: true,
		{Kind: checks.FSCreate, Resource: "src/a/b"}: false, {Kind: checks.FSWrite, Resource: "docs/a"}: true,
		{Kind: checks.FSRead, Resource: "docs/a"}: false, {Kind: checks.FSRead, Resource: "~/notes"}: true,
		{Kind: checks.MCPCall, Resource: "github/search"}: false, {Kind: checks.MCPCall, Resource: "slack/post"}: true,
		{Kind: checks.NetworkConnect, Resource: "api.example.com"}: false, {Kind: checks.NetworkConnect, Resource: "example.org"}: true,
	} {
		used := usage{}
		used.add(broker.Receipt{Outcome: broker.Passed, Uses: []broker.Use{use}})
		used.add(broker.Receipt{Outcome: broker.Denied, Uses: []broker.Use{{Kind: checks.SecretEgress, Resource: "x.test"}}})
		if slices.ContainsFunc(used.beside(powers), Row.Undeclared) != undeclared {
			t.Errorf("%v: want undeclared to be %t", use, undeclared)
		}
	}
}
