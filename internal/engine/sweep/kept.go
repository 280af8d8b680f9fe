package sweep

import (
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Kept holds as many blocks as fit in memory from one sweep to the next, which spares those a read
// and a checksum. The first that come stay: evicting would only churn under a repeated scan.
type Kept struct {
	free   []byte
	halves map[half]*shards.Kept
}

type half struct {
	side  shards.Side
	shard int
}

// NewKept returns a Kept that fills memory.
func NewKept(memory []byte) *Kept { return &Kept{memory, map[half]*shards.Kept{}} }

// reserve finds room for the blocks that a sweep will read, as far as there is any.
func (k *Kept) reserve(run *exec.Run, sides []shards.Side, weighted bool) {
	for _, side := range sides {
		for _, shard := range run.Graph.KeepOrder(side, run.Own.First, run.Own.End) {
			if len(k.free) == 0 || k.halves[half{side, shard}] != nil {
				continue
			}
			bytes := run.Graph.BlockBytes(side, shard)
			if weighted {
				bytes += run.Graph.WeightBytes(side, shard)
			}
			k.halves[half{side, shard}] = shards.NewKept(raw.Carve[byte](&k.free, min(bytes, len(k.free))))
		}
	}
}
