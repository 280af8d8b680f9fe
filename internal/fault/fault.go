// Package fault classifies errors, so that callers can tell a wrong call from a broken store.
// It imports nothing of ooc.
package fault

import (
	"errors"
	"fmt"
)

// The classes of error. Test for them with errors.Is.
var (
	ErrInvalid = errors.New("wrong call or bad input")
	ErrDamaged = errors.New("damaged data")
	ErrInUse   = errors.New("in use by another process")
)

type classified struct {
	error
	class error
}

func (c classified) Unwrap() []error { return []error{c.error, c.class} }

// Invalid reports something that the caller asked for or supplied, and can put right.
func Invalid(format string, args ...any) error {
	return classified{Errorf(format, args...), ErrInvalid}
}

// Damaged reports stored bytes that are not what was written. what names them.
func Damaged(what string, cause error) error {
	return classified{fmt.Errorf("%s is damaged: %w", what, cause), ErrDamaged}
}

// InUse reports a lock that another process holds.
func InUse(format string, args ...any) error {
	return classified{Errorf(format, args...), ErrInUse}
}

// Thrown is the panic that carries an error out of a per-vertex path, which has no error result.
type Thrown struct{ Err error }

// Throw unwinds to the nearest Catch if err is not nil.
func Throw(err error) {
	if err != nil {
		panic(Thrown{err})
	}
}

// Catch stores a thrown error in err, when it is deferred. Any other panic goes on.
func Catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case Thrown:
		*err = caught.Err
	default:
		panic(caught)
	}
}
