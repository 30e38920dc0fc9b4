package source

import (
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"

	"github.com/ambit-rag/ambit/ingest/extract"
)

// watcher tells of file events. They only bring a scan forward, so one that is lost costs time and nothing else.
type watcher struct {
	root    string
	changed func(path string)
	events  *fsnotify.Watcher
	folders sync.Map
	warn    sync.Once
	// partial is set if a folder is not watched. stale is set once one has moved: its events would bear its old name.
	partial bool
	stale   atomic.Bool
}

// renew starts over if a folder has moved. Every folder must then be added again.
func (w *watcher) renew() {
	if w.partial = false; w.stale.Swap(false) {
		_ = w.close()
		w.events = nil
		w.folders.Clear()
	}
}

// add watches a folder, after as many files as are given.
func (w *watcher) add(dir string, files int) {
	// Elsewhere each watched file takes a descriptor.
	const most = 2000
	if w.changed == nil || (runtime.GOOS != "linux" && runtime.GOOS != "windows" && files > most) {
		w.partial = true
		return
	}
	var err error
	if w.events == nil {
		if w.events, err = fsnotify.NewWatcher(); err == nil {
			go w.listen(w.events)
		}
	}
	if err == nil {
		w.folders.Store(dir, true)
		err = w.events.Add(dir)
	}
	if err != nil {
		w.partial = true
		w.warn.Do(func() { slog.Warn("changes in a folder will wait for its schedule", "folder", dir, "error", err) })
	}
}

func (w *watcher) listen(events *fsnotify.Watcher) {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-events.Events:
			// Only a file is written to, and a busy log must not keep the scans going.
			if event.Op == fsnotify.Write && !extract.Supported(event.Name) && !declares(event.Name) {
				continue
			}
		case _, open = <-events.Errors: // events have been lost
			if open {
				w.stale.Store(true)
			}
		}
		if _, isFolder := w.folders.Load(event.Name); isFolder && event.Has(fsnotify.Rename) {
			w.stale.Store(true)
		}
		name, err := filepath.Rel(w.root, event.Name)
		if err != nil || name == "." {
			name = ""
		}
		if open {
			w.changed(filepath.ToSlash(name))
		}
	}
}

func (w *watcher) close() error {
	if w.events == nil {
		return nil
	}
	return w.events.Close()
}
