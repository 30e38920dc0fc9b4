// Command bench loads one workload into Ambit and into each peer that is given, and prints what a hybrid search costs
// on each. docs/benchmarks.md has the method. It reads CPU time and memory from Linux, so peers must run on this host.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/bench/workload"
)

type options struct {
	data, chart, qdrant, postgres string
	python, libraries             string
	qdrantPID                     int
	queries, checked              int
	lifecycle                     bool
}

func main() {
	var o options
	sizes := flag.String("chunks", "100000,1000000", "the sizes to run")
	flag.StringVar(&o.data, "data", "", "a folder to keep Ambit's and the libraries' data in, so that a later run loads nothing")
	flag.StringVar(&o.chart, "chart", "", "an SVG file to draw the largest size in")
	flag.StringVar(&o.qdrant, "qdrant", "", "HOST:PORT of a Qdrant server's gRPC; its collections stay for a later run")
	flag.IntVar(&o.qdrantPID, "qdrant-pid", 0, "that server's process id")
	flag.StringVar(&o.postgres, "pgvector", "", "the URL of a PostgreSQL database that has pgvector")
	flag.StringVar(&o.python, "python", "", "a Python that has the packages lancedb and qdrant-edge-py")
	flag.StringVar(&o.libraries, "libraries", "LanceDB,Qdrant Edge", "which of those two to run")
	flag.IntVar(&o.queries, "queries", 300, "questions in each cell")
	flag.IntVar(&o.checked, "recall", 100, "how many of them are checked against exact search")
	flag.BoolVar(&o.lifecycle, "lifecycle", true, "also time Ambit's updates, its searches under change, and its restart")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, strings.Split(*sizes, ","))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, sizes []string) error {
	source := workload.FromEnvironment()
	source.Progress = os.Stderr
	w, err := workload.Open(ctx, source)
	if err != nil {
		return err
	}
	if o.data == "" {
		if o.data, err = os.MkdirTemp("", "ambit-bench"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(o.data) }()
	}
	var all []row
	for n, size := range sizes {
		chunks, err := strconv.Atoi(size)
		if err != nil {
			return fmt.Errorf("-chunks: %w", err)
		}
		rows, err := runSize(ctx, o, corpus{w, chunks / workload.ChunksPerDocument}, n)
		if err != nil {
			return err
		}
		if all = append(all, rows...); o.chart != "" {
			if err := os.WriteFile(o.chart, chart(rows), 0o644); err != nil {
				return err
			}
		}
	}
	report(all)
	return nil
}

func runSize(ctx context.Context, o options, c corpus, round int) (rows []row, err error) {
	ours, err := startAmbit(ctx, o.data, c)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ours.Stop()) }()
	engines := []engine{ours}
	if o.qdrant != "" {
		peer, err := openQdrant(o.qdrant, o.qdrantPID, c)
		if err != nil {
			return nil, err
		}
		engines = append(engines, peer)
	}
	if o.postgres != "" {
		peer, err := openPgvector(ctx, o.postgres, c)
		if err != nil {
			return nil, err
		}
		engines = append(engines, peer)
	}
	if o.python != "" {
		for name := range strings.SplitSeq(o.libraries, ",") {
			peer, err := startLibrary(ctx, o.python, name, o.data, c)
			if err != nil {
				return nil, err
			}
			defer peer.stop()
			engines = append(engines, peer)
		}
	}
	const spare = 100
	warming := c.cell(workload.Cells[2], len(c.Questions)-spare, spare, 0)
	for _, e := range engines {
		log.Printf("loading %d chunks into %s", c.chunks(), e.name())
		took, err := e.load(ctx)
		if err != nil {
			return nil, fmt.Errorf("load %s: %w", e.name(), err)
		}
		if took > 0 {
			fmt.Printf("%s loads %d chunks at %.0f a second\n", e.name(), c.chunks(), float64(c.chunks())/took.Seconds())
		}
	}
	if err := ours.enrol(ctx, warming.users); err != nil {
		return nil, err
	}
	for _, e := range engines {
		if err := warming.warmUp(ctx, e); err != nil {
			return nil, fmt.Errorf("%s: %w", e.name(), err)
		}
	}
	var cells []cell
	for n, groups := range workload.Cells {
		cell := c.cell(groups, (round*len(workload.Cells)+n)*o.queries, o.queries, o.checked)
		if err := ours.enrol(ctx, cell.users); err != nil {
			return nil, err
		}
		for _, e := range engines {
			found, err := cell.best(ctx, e)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name(), err)
			}
			rows = append(rows, found...)
		}
		cells = append(cells, cell)
	}
	if o.lifecycle {
		err = ours.lifecycle(ctx, cells[len(cells)/2])
	}
	return rows, err
}
