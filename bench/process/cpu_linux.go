package process

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPU reads another process's CPU clock, which unlike /proc counts in nanoseconds.
func CPU(pid int) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &now)
	return time.Duration(now.Nano())
}
