package control

import (
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/observe"
)

func TestOnlyAShippedMemberThatIsReplacedIsWarnedOf(t *testing.T) {
	warnings := replacedMembers(repository.Build{Serves: []repository.Part{
		{Kind: observe.Family, Family: "tally", Name: "mine"}, {Kind: observe.Family, Family: "tally", Name: "fast"},
		{Kind: observe.Family, Family: "own", Name: "slow"}, {Kind: observe.Source, Name: "slow"},
	}})
	if len(warnings) != 1 || !strings.Contains(warnings[0], "replaces the shipped member tally/fast") {
		t.Errorf("it warns: %q", warnings)
	}
}
