package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

type folder struct {
	name    string
	skip    exclusions
	data    fs.FileInfo
	watcher *watcher
}

func openFolder(config *ambitv1.FolderSource, skip exclusions, options Options) (Source, error) {
	if !filepath.IsAbs(config.GetRoot()) {
		return nil, fmt.Errorf("root must be an absolute path on the server, unlike %q", config.GetRoot())
	}
	data, _ := os.Stat(options.Data) // nil if there is none
	return &folder{name: config.Root, skip: skip, data: data, watcher: &watcher{root: config.Root, changed: options.Changed}}, nil
}

func (f *folder) Close() error { return f.watcher.close() }

func (f *folder) List(ctx context.Context) ([]Item, error) {
	f.watcher.renew()
	return f.list(ctx, nil)
}

// list returns what is wanted, or with nil everything.
func (f *folder) list(ctx context.Context, wanted func(string) bool) (items []Item, err error) {
	if wanted != nil && (f.watcher.partial || f.watcher.stale.Load()) {
		return nil, errors.New("not every folder is watched")
	}
	root, err := os.OpenRoot(f.name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := f.walk(ctx, root, "", wanted, &items); err != nil {
		return nil, err
	}
	// A file that is written twice within one tick of its file system's clock keeps its stamp. So nothing is read until
	// the tick of the last change is over.
	var settled time.Time
	for i := range items {
		tick := 20 * time.Millisecond
		if items[i].ChangedAt.Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if at := items[i].ChangedAt.Add(tick); at.After(settled) && time.Until(at) <= tick {
			settled = at
		}
	}
	time.Sleep(time.Until(settled))
	return items, ctx.Err()
}

func (f *folder) walk(ctx context.Context, dir *os.Root, prefix string, wanted func(string) bool, items *[]Item) error {
	if info, err := dir.Stat("."); err == nil && os.SameFile(info, f.data) {
		return nil
	}
	f.watcher.add(filepath.Join(f.name, prefix), len(*items))
	entries, err := namesIn(dir)
	if err != nil {
		return unlistable(prefix, err)
	}
	if len(*items)+len(entries) > maxItems {
		return errTooMany
	}
	for _, entry := range entries {
		name := path.Join(prefix, entry)
		if wanted != nil && !wanted(name) && !declares(name) {
			continue
		}
		switch info, err := dir.Lstat(entry); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrNotExist): // it has just gone
		case err != nil:
			return unlistable(prefix, err)
		case !info.IsDir():
			*items = append(*items, f.item(name, info))
		case !f.skip.folder(name):
			sub, err := dir.OpenRoot(entry)
			if err != nil {
				return unlistable(name, err)
			}
			if err := errors.Join(f.walk(ctx, sub, name, wanted, items), sub.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func namesIn(dir *os.Root) ([]string, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func unlistable(name string, err error) error {
	return fmt.Errorf("cannot list %q (let the server read it, or exclude it): %w", "/"+name, err)
}

func (f *folder) item(name string, info fs.FileInfo) Item {
	item := Item{Path: name, ModifiedAt: info.ModTime(), ChangedAt: changeTime(info)}
	if !info.Mode().IsRegular() {
		return item
	}
	size := info.Size()
	item.Stamp = strconv.FormatInt(size, 36) + " " + strconv.FormatInt(item.ModifiedAt.UnixNano(), 36) + " " +
		strconv.FormatInt(item.ChangedAt.UnixNano(), 36)
	return item.sized(size, func(context.Context) (io.ReadCloser, error) {
		root, err := os.OpenRoot(f.name)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		// It may have become a pipe since it was listed.
		return root.OpenFile(filepath.FromSlash(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	})
}
