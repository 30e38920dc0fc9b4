//go:build !linux

package extract

import "time"

// threadClock stands in for a thread's CPU time with half of the time that passes.
func threadClock() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) / 2 }
}
