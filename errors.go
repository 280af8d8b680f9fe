package ooc

import (
	"errors"

	"github.com/ooc/ooc/internal/fault"
)

// The classes of error. Test for them with errors.Is. Any other error is the system's, such as a
// full disk, or the context's.
var (
	// ErrInvalid is a wrong call or bad input.
	ErrInvalid = fault.ErrInvalid
	// ErrDamaged is stored data that is not what was written.
	ErrDamaged = fault.ErrDamaged
	// ErrInUse is a store or run that another process, or another call, is using.
	ErrInUse = fault.ErrInUse
)

func isDamage(err error) bool { return errors.Is(err, ErrDamaged) }
