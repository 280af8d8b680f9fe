package cluster

import (
	"slices"
	"testing"
)

func TestBalanceMovesLittle(t *testing.T) {
	for _, c := range []struct {
		homes, workers, want []string
		used                 int
	}{
		{[]string{"", "", ""}, []string{"a", "b", "c", "d"}, []string{"a", "b", "c"}, 3},
		{[]string{"c", "b", "a"}, []string{"a", "c"}, []string{"c", "a", "a"}, 2},
		{[]string{"c", "a", "a"}, []string{"a", "b", "c"}, []string{"c", "a", "b"}, 3},
	} {
		if used := balance(c.homes, c.workers); used != c.used || !slices.Equal(c.homes, c.want) {
			t.Errorf("got %v on %d workers, want %v", c.homes, used, c.want)
		}
	}
}

func TestAWorkerIsALastResortAfterItsSecondSilence(t *testing.T) {
	p := placement{Placed: true}
	p.distrust(failure{worker: "slow"})
	p.distrust(failure{worker: "full", message: "no space left on device"})
	if p.Placed || !slices.Equal(p.Failed, []string{"full"}) {
		t.Errorf("after one silence it is %+v", p)
	}
	p.distrust(failure{worker: "slow"})
	if !slices.Equal(p.Failed, []string{"full", "slow"}) {
		t.Errorf("after two it is %+v", p)
	}
}
