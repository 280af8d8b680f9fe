package cluster

import "github.com/ooc/ooc/internal/budget"

// Overhead pays for the code of Temporal and the bucket, so a store's budget need not.
func init() { budget.CountCode(Code) }
