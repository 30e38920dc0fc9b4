package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/ambit-rag/ambit/bench/process"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// idle measures a server that has been restarted with one small tenant, and then with many.
func idle() {
	header("Idle tenants of 20 documents", "Memory, MiB", "Of that, mapped files", "CPU, % of a core", "Goroutines", "Open files", "Restart, ms")
	metrics := must(process.FreeAddress())
	s := serve("--metrics-listen", metrics)
	made := 0
	for _, count := range []int{1, *tenants} {
		for ; made < count; made++ {
			newTenant(s, fmt.Sprint("t", made), 5).push(20, 20, func(n int) *ambitv1.Event {
				return upsert(&ambitv1.Upsert{Path: path(n), Text: prose(made*20+n, 300), Access: staff()})
			})
		}
		restarted := restart(s)
		// Each index is verified two seconds after it has been opened. The slowest regular chore runs every ten.
		time.Sleep(2500 * time.Millisecond)
		settle(s, 100*time.Millisecond)
		rest := measure(s, func() { time.Sleep(10 * time.Second) })
		memory, mapped := s.Resident(), s.Mapped()
		response, err := http.Get("http://" + metrics + "/metrics")
		check(err)
		gauges := must(io.ReadAll(response.Body))
		check(response.Body.Close())
		gauge := func(name string) string {
			return string(regexp.MustCompile(`\n` + name + ` (.*)`).FindSubmatch(gauges)[1])
		}
		row(fmt.Sprint(count), mib(memory), mib(mapped), fmt.Sprintf("%.2f", 100*rest.cpu.Seconds()/rest.wall.Seconds()),
			gauge("go_goroutines"), gauge("process_open_fds"), restarted.String())
	}
	discard(s)
}
