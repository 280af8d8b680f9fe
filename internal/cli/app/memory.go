package app

import (
	"errors"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/human"
)

const (
	// margin is for what the Go runtime overshoots its limit by.
	margin = 2 * budget.MiB
	// Below leastGoLimit the collector would run without pause, and free nothing more.
	leastGoLimit = 8 * budget.MiB
)

// size is a flag for a number of bytes.
type size int64

func (s *size) Type() string { return "size" }

func (s *size) String() string {
	if *s == 0 {
		return ""
	}
	return human.Bytes(int64(*s))
}

// Set reads a bare K, M, G or T as a power of two, as container runtimes do.
func (s *size) Set(text string) error {
	if strings.TrimRight(text, "kKmMgGtT") != text {
		text += "iB"
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64/4 {
		return errors.New("give a size, such as 256MiB or 4G")
	}
	*s = size(bytes)
	return nil
}

// SettleMemory checks the budget, or chooses one if none was given, and holds the process to it.
func (a *App) SettleMemory(given bool) error {
	if !given {
		a.Limits.Memory = max(budget.Least, available()/2)
	}
	if err := budget.Check(a.Limits.Memory, 0); err != nil {
		return err
	}
	fitHeap(a.Limits.Memory)
	return nil
}

// available returns the memory of the machine or its container, or a safe guess.
func available() int64 {
	bytes, err := memlimit.FromSystem()
	if err != nil {
		bytes = 2048 * budget.MiB
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, limit)
	}
	return int64(bytes)
}

// fitHeap keeps the Go runtime within what the code and the Blocks leave of a budget.
func fitHeap(memory int64) {
	var mu sync.Mutex
	var current int64
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	fit := func(held int64) {
		limit := max(leastGoLimit, memory-budget.Code-margin-held)
		mu.Lock()
		defer mu.Unlock()
		// Setting the limit stops the world, so small changes wait until they add up.
		if limit > current-margin/2 && limit < current+margin/2 {
			return
		}
		debug.SetMemoryLimit(limit)
		if limit < current {
			metrics.Read(samples)
			if int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) > limit {
				debug.FreeOSMemory()
			}
		}
		current = limit
	}
	fit(0)
	budget.Watch(fit)
}
