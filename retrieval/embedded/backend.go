// Package embedded is the index that runs inside the process. docs/index.md describes its design and its files.
//
// One rule shapes all of it: a result is a function of the query and of the visible chunks alone. Segments, their
// order and the hidden chunks in them may change how long a search takes, and nothing else.
package embedded

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/ambit-rag/ambit/internal/memory"
	"github.com/ambit-rag/ambit/retrieval/index"
)

const specFile = "spec.json"

var validName = regexp.MustCompile(`^[a-z0-9_-]+$`)

// Backend keeps each index in a folder of its own. Only one process may use it at a time.
type Backend struct {
	dir    string
	tuning tuning
	// heavy admits one large merge at a time, so that merges leave the other cores to searches.
	heavy chan struct{}
	// busy counts the goroutines that are searching.
	busy atomic.Int32
	// copies counts the bytes of segments that are copied into memory.
	copies atomic.Int64
}

// New returns a backend that keeps its files under dir, which it creates if need be.
func New(dir string) (*Backend, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the index folder: %w", err)
	}
	b := &Backend{dir: dir, tuning: defaultTuning, heavy: make(chan struct{}, 1)}
	b.tuning.copyBytes = min(b.tuning.copyBytes, memory.OutsideHeap())
	return b, nil
}

// storedSpec is the content of specFile. Order rises with each index that a tenant gets.
type storedSpec struct {
	index.Spec
	Order int
}

func (b *Backend) folder(names ...string) (string, error) {
	for _, name := range names {
		if !validName.MatchString(name) {
			return "", fmt.Errorf("%q cannot name an index: use lower-case letters, digits, - and _", name)
		}
	}
	return filepath.Join(b.dir, filepath.Join(names...)), nil
}

// Open implements index.Backend. The result is an index.Follower.
func (b *Backend) Open(ctx context.Context, tenant string, spec index.Spec) (index.Index, error) {
	dir, err := b.folder(tenant, spec.Name)
	if err != nil {
		return nil, err
	}
	if spec.Dimensions < 0 || spec.Dimensions > maxDimensions {
		return nil, fmt.Errorf("vectors of %d dimensions cannot be indexed: the limit is %d", spec.Dimensions, maxDimensions)
	}
	if len(spec.Centre) != 0 && len(spec.Centre) != spec.Dimensions {
		return nil, fmt.Errorf("the centre has %d dimensions, but the vectors have %d", len(spec.Centre), spec.Dimensions)
	}
	if readSpec(dir).Order == 0 {
		if err := writeSpec(dir, spec); err != nil {
			return nil, fmt.Errorf("create the index: %w", err)
		}
	}
	ix := newIndex(b, dir, spec)
	if err := ix.load(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the index: %w", err), ix.Close())
	}
	return ix, nil
}

// readSpec gives only the name if the file is missing or damaged, which is enough to drop the index.
func readSpec(dir string) (stored storedSpec) {
	data, err := os.ReadFile(filepath.Join(dir, specFile))
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.Name != filepath.Base(dir) {
		return storedSpec{Spec: index.Spec{Name: filepath.Base(dir)}}
	}
	return stored
}

func writeSpec(dir string, spec index.Spec) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	siblings, err := readSpecs(filepath.Dir(dir))
	if err != nil {
		return err
	}
	stored := storedSpec{Spec: spec}
	for _, sibling := range siblings {
		stored.Order = max(stored.Order, sibling.Order+1)
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, specFile), data, 0o600)
}

func readSpecs(tenantDir string) (specs []storedSpec, err error) {
	folders, err := os.ReadDir(tenantDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, folder := range folders {
		if folder.IsDir() && validName.MatchString(folder.Name()) {
			specs = append(specs, readSpec(filepath.Join(tenantDir, folder.Name())))
		}
	}
	slices.SortFunc(specs, func(a, b storedSpec) int { return cmp.Compare(a.Order, b.Order) })
	return specs, nil
}

// List implements index.Backend.
func (b *Backend) List(_ context.Context, tenant string) (specs []index.Spec, err error) {
	dir, err := b.folder(tenant)
	if err != nil {
		return nil, err
	}
	stored, err := readSpecs(dir)
	for _, s := range stored {
		specs = append(specs, s.Spec)
	}
	return specs, err
}

// Tenants implements index.Backend.
func (b *Backend) Tenants(context.Context) (tenants []string, err error) {
	folders, err := os.ReadDir(b.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, folder := range folders {
		if specs, _ := readSpecs(filepath.Join(b.dir, folder.Name())); len(specs) > 0 && validName.MatchString(folder.Name()) {
			tenants = append(tenants, folder.Name())
		}
	}
	return tenants, nil
}

// Drop implements index.Backend.
func (b *Backend) Drop(_ context.Context, tenant string, spec index.Spec) error {
	dir, err := b.folder(tenant, spec.Name)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return fmt.Errorf("erase the index: %w", err)
	}
	_ = os.Remove(filepath.Dir(dir)) // fails while the tenant has other indexes
	return nil
}

// Shared implements index.Backend.
func (b *Backend) Shared() bool { return false }

// Ping implements index.Backend. There is nothing to reach.
func (b *Backend) Ping(context.Context) error { return nil }

// Close implements index.Backend. Each index is closed by whoever opened it.
func (b *Backend) Close() error { return nil }
