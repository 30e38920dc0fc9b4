//go:build unix

package extract_test

import (
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
)

// spent returns the seconds of CPU that the process has used, and the bytes that it has allocated.
func spent() (seconds, bytes float64) {
	var usage syscall.Rusage
	var memory runtime.MemStats
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	runtime.ReadMemStats(&memory)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9, float64(memory.TotalAlloc)
}

// BenchmarkTenfold reads and chunks a file of ten times the usual size. It reports the CPU time for each MB of text that
// comes out, and how many times the CPU time and the allocations of the usual size that takes: in proportion is 10.
func BenchmarkTenfold(b *testing.B) {
	for _, shape := range extracttest.Usual {
		b.Run(shape.Name, func(b *testing.B) {
			cost := func(size, times int) (seconds, bytes, text float64) {
				file := []byte(shape.Make(size))
				runtime.GC()
				startSeconds, startBytes := spent()
				for range times {
					doc, err := extract.File(b.Context(), shape.Name, file)
					require.NoError(b, err)
					for _, c := range chunks(doc) {
						text += float64(len(c.Text))
					}
				}
				seconds, bytes = spent()
				return seconds - startSeconds, bytes - startBytes, text
			}
			cost(shape.Size, 1)
			usualSeconds, usualBytes, _ := cost(shape.Size, 10*b.N)
			seconds, bytes, text := cost(10*shape.Size, b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds*1e9/text, "cpu-ms/MB")
			b.ReportMetric(10*seconds/usualSeconds, "x-time")
			b.ReportMetric(10*bytes/usualBytes, "x-memory")
		})
	}
}
