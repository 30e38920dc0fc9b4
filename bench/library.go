package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ambit-rag/ambit/bench/workload"
	"github.com/ambit-rag/ambit/retrieval/analyze"
)

//go:embed libraries.py
var librariesScript string

// library is a peer that runs inside a Python process. Its CPU time is that of its searches alone, with no transport.
type library struct {
	corpus
	title, folder string
	process       *exec.Cmd
	offered       struct{ Settings, Variants []string }
	idle          chan net.Conn
	used          atomic.Int64
}

type record = map[string]any

func startLibrary(ctx context.Context, python, title, dir string, c corpus) (*library, error) {
	l := &library{corpus: c, title: title, folder: filepath.Join(dir, fmt.Sprint(title, "-", c.chunks())), idle: make(chan net.Conn, clients)}
	socket := l.folder + ".socket"
	l.process = exec.CommandContext(ctx, python, "-c", librariesScript, title, l.folder, socket, strconv.Itoa(len(c.Centre)))
	l.process.Stderr = os.Stderr
	greeting, err := l.process.StdoutPipe()
	if err := cmp.Or(err, os.RemoveAll(socket), os.MkdirAll(l.folder, 0o755)); err != nil {
		return nil, err
	}
	if err := l.process.Start(); err != nil {
		return nil, err
	}
	for err = json.NewDecoder(greeting).Decode(&l.offered); err == nil && len(l.idle) < clients; {
		var conn net.Conn
		conn, err = net.Dial("unix", socket)
		l.idle <- conn
	}
	if err != nil {
		l.stop()
		return nil, fmt.Errorf("start %s: %w", title, err)
	}
	return l, nil
}

func (l *library) stop() { _, _ = l.process.Process.Kill(), l.process.Wait() }

func (l *library) name() string       { return l.title }
func (l *library) cpu() time.Duration { return time.Duration(l.used.Load()) }

func (l *library) settings() (settings, variants []string) {
	return l.offered.Settings, l.offered.Variants
}

func (l *library) call(request record) (ids []int, err error) {
	conn := <-l.idle
	defer func() { l.idle <- conn }()
	var answer struct {
		IDs []int
		CPU int64
	}
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	l.used.Add(answer.CPU)
	return answer.IDs, err
}

// load reports no time, as most of it goes to JSON and Python.
func (l *library) load(context.Context) (time.Duration, error) {
	begun, done := l.folder+".begun", l.folder+".done"
	if _, err := os.Stat(done); err == nil {
		return 0, nil
	}
	if err := os.Mkdir(begun, 0o755); err != nil {
		return 0, fmt.Errorf("an earlier load was cut short: delete %s*: %w", l.folder, err)
	}
	for first := 0; first < l.documents; first += loadBatch {
		var chunks []record
		for n := first; n < min(first+loadBatch, l.documents); n++ {
			chunks = append(chunks, l.records(n)...)
		}
		if _, err := l.call(record{"chunks": chunks}); err != nil {
			return 0, err
		}
	}
	if _, err := l.call(record{"build": true}); err != nil {
		return 0, err
	}
	return 0, os.Rename(begun, done)
}

func (l *library) records(n int) (records []record) {
	d := l.Document(n)
	for position, chunk := range l.Chunks(n) {
		found, length := analyze.Chunk(nil, "", chunk.Text)
		terms, counts, weights := make([]uint32, len(found)), make([]int, len(found)), make([]float32, len(found))
		for i, c := range found {
			terms[i], counts[i] = c.Term, int(c.Count)
			weights[i] = float32(analyze.Saturation(counts[i], length, analyze.AverageLength(0, 0)))
		}
		records = append(records, record{
			"id": n*workload.ChunksPerDocument + position, "groups": d.Groups, "region": d.Region, "in_force": d.InForce,
			"path": d.Path, "text": chunk.Text, "vector": chunk.Vector, "terms": terms, "counts": counts, "weights": weights,
		})
	}
	return records
}

func (l *library) search(_ context.Context, q query) ([]int, error) {
	setting, unindexed := strings.CutSuffix(q.setting, noLookup)
	return l.call(record{"query": record{
		"setting": setting, "no_lookup": unindexed, "variant": q.variant, "vector_only": q.vectorOnly,
		"groups": q.user.Groups, "regions": append([]string{workload.National}, q.user.Regions...),
		"vector": q.Vector, "terms": append([]uint32{}, analyze.Query(q.Text)...),
	}})
}
