package budget

import (
	"errors"
	"testing"

	"github.com/ooc/ooc/internal/fault"
)

func TestALargeProgramLeavesLessOfTheBudget(t *testing.T) {
	if size := programBytes(); size < MiB || size > plainProgram {
		t.Fatalf("this test's program is taken to map %d bytes", size)
	}
	plain := Usable(4 * Least)
	defer func(real func() int64) { programBytes = real }(programBytes)
	programBytes = func() int64 { return plainProgram + 40*MiB }
	if lost := plain - Usable(4*Least); lost != 40*MiB {
		t.Errorf("40 MiB more code cost %d bytes", lost)
	}
	if err := Check(Least, 0); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("a budget that the code alone fills gave %v", err)
	}
}
