package gate

import (
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/patch"
)

// BlastRadius finds what the change reaches. As that never affects a verdict,
// a failure gives only a note. So does a partial clone, which would fetch every file one by one.
func (c *Case) BlastRadius() (blast *checks.BlastRadius, notes []string) {
	config, err := c.Repo.Config()
	if config.Promisor() != "" {
		return nil, []string{"no blast radius: this partial clone lacks the other files"}
	}
	if err == nil {
		blast, err = patch.Blast(c.Change, c.Rules.Risk)
	}
	if err != nil {
		return nil, []string{"no blast radius: " + err.Error()}
	}
	return blast, nil
}
