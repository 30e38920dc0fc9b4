package extract

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadClock returns a clock of the calling thread's CPU time, which any thread may read.
func threadClock() func() time.Duration {
	id := int32(^unix.Gettid()<<3 | 6) // as pthread_getcpuclockid makes it
	return func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(id, &now) // without a clock, the limit on the whole file still holds
		return time.Duration(now.Nano())
	}
}
