//go:build !linux

package process

import (
	"log"
	"time"
)

// CPU needs Linux.
func CPU(int) time.Duration {
	log.Fatal("the benchmark reads other processes' CPU time, which it can do only on Linux")
	return 0
}
