package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const churnDimensions = 384

// wear is what a server costs at rest.
type wear struct {
	search       cost
	memory, disk int64
}

// churn replaces all the text and vectors of every document ten times: under one label, and then under none, which
// keeps each version for searches of the past.
func churn() {
	header(fmt.Sprint(*churned, " documents of ten chunks"), "Hybrid search, ms", "Memory, MiB", "Disk, MiB")
	for _, label := range []string{"v1", ""} {
		w := &world{Server: serve(), tenant: "churn"}
		must(w.CreateTenant(admin, &ambitv1.CreateTenantRequest{Settings: &ambitv1.Tenant{Id: w.tenant}}))
		must(w.PutDirectory(admin, directory(w.tenant, 1, 0)))
		for round := range 11 {
			w.push(*churned, 100, func(n int) *ambitv1.Event {
				// Each round has an order of its own, so that no segment of the index dies all at once.
				u := chunked((n*[]int{1, 7919, 104_729}[round%3]+round*613)%*churned, round**churned+n, churnDimensions)
				u.Version = label
				return upsert(u)
			})
			if round == 0 && label != "" {
				w.wear().print("Fresh")
			}
		}
		w.wear().print(map[string]string{"v1": "Replaced ten times", "": "Replaced ten times, keeping each version"}[label])
		discard(w.Server)
	}
}

func (w *world) wear() (found wear) {
	settle(w.Server, 3*time.Second)
	var costs []cost
	for n := range 1000 {
		request := &ambitv1.SearchRequest{Query: question(n), Vector: vector(-n, churnDimensions)}
		costs = append(costs, measure(w.Server, func() { w.search(request) }))
	}
	return wear{median(costs), w.Resident(), diskOf(w.Data)}
}

func (w wear) print(name string) { row(name, w.search.String(), mib(w.memory), mib(w.disk)) }

func mib(size int64) string { return fmt.Sprint(size >> 20) }

func diskOf(dir string) (size int64) {
	// A file may go meanwhile.
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
