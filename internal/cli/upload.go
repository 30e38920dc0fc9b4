package cli

import (
	"context"
	"iter"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/internal/terminal"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// A batch is sent once it has this many files or bytes. With a last file of the greatest size, it still fits a call.
const (
	batchFiles = 64
	batchBytes = 4 << 20
)

// upload makes a folder of the tenant match one on disk. Its exported fields are its report.
type upload struct {
	Folder    string    `json:"folder"`
	Added     int       `json:"added"`
	Updated   int       `json:"updated"`
	Unchanged int       `json:"unchanged"`
	Extra     int       `json:"extra"`
	Deleted   []string  `json:"deleted"`
	Held      []string  `json:"held"`
	Skipped   []string  `json:"skipped"`
	Failed    []problem `json:"failed"`
	Degraded  bool      `json:"degraded"`
	Pending   bool      `json:"pending"`

	session *session
	local   *localFolder
	stored  map[string]*ambitv1.Document
}

// send waits for the index, so that progress is true, until that proves useless.
func (u *upload) send(ctx context.Context, events []*ambitv1.Event) ([]*ambitv1.EventResult, error) {
	answer, err := u.session.PushEvents(ctx, &ambitv1.PushEventsRequest{Tenant: u.session.tenant, Events: events, Wait: !u.Pending})
	u.Degraded, u.Pending = u.Degraded || answer.GetDegraded(), u.Pending || answer.GetPending()
	return answer.GetResults(), err
}

func (u *upload) prune(ctx context.Context, approve bool) error {
	answer, err := u.session.SubmitManifest(ctx, &ambitv1.SubmitManifestRequest{
		Tenant: u.session.tenant, Folder: u.Folder, Paths: u.local.paths, Approve: approve,
	})
	u.Deleted, u.Held = append(u.Deleted, answer.GetDeleted()...), append(u.Held, answer.GetHeld()...)
	return err
}

func (u *upload) push(ctx context.Context, log *terminal.Printer) error {
	listing, err := u.session.documents(ctx, u.Folder)
	if err != nil {
		return err
	}
	u.stored = map[string]*ambitv1.Document{}
	for _, document := range listing.Documents {
		if u.stored[document.Path] = document; u.local.files[document.Path] == "" && !document.DeletionHeld {
			u.Extra++
		}
	}
	bar := progressbar.NewOptions(max(len(u.local.paths), 1), progressbar.OptionSetWriter(log), progressbar.OptionSetVisibility(log.Interactive),
		progressbar.OptionSetDescription("Ingesting"), progressbar.OptionShowCount(), progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Finish() }()
	progress := func() { _ = bar.Add(1) }
	early, rest, err := u.handOver(ctx, progress)
	if err != nil {
		return err
	}
	refused, err := u.pushFiles(ctx, rest, progress)
	if refused = append(early, refused...); err != nil || u.Added == 0 {
		u.Failed = append(u.Failed, refused...)
		return err
	}
	// An attachment is refused if it comes before its parent.
	again := make([]string, len(refused))
	for i, p := range refused {
		again[i] = p.Path
	}
	refused, err = u.pushFiles(ctx, again, func() {})
	u.Failed = append(u.Failed, refused...)
	return err
}

// changed yields the event of each of the files whose hash has changed, and reports the others.
func (u *upload) changed(paths []string, progress func()) iter.Seq[*ambitv1.Event] {
	return func(yield func(*ambitv1.Event) bool) {
		for _, path := range paths {
			switch upsert, err := u.local.upsert(path); {
			case err != nil:
				u.Failed = append(u.Failed, problem{path, err.Error()})
			case upsert.Hash != u.stored[path].GetHash():
				if !yield(&ambitv1.Event{Change: &ambitv1.Event_Upsert{Upsert: upsert}}) {
					return
				}
			case u.stored[path].Error != "":
				u.Failed = append(u.Failed, problem{path, u.stored[path].Error})
			default:
				u.Unchanged++
			}
			progress()
		}
	}
}

// pushFiles pushes those of the files that have changed, and returns the ones that the server refused.
func (u *upload) pushFiles(ctx context.Context, paths []string, progress func()) (refused []problem, err error) {
	var batch []*ambitv1.Event
	size := 0
	flush := func() error {
		results, err := u.send(ctx, batch)
		refused, batch, size = append(refused, u.tally(results)...), nil, 0
		return err
	}
	for event := range u.changed(paths, progress) {
		if batch, size = append(batch, event), size+len(event.GetUpsert().Content); len(batch) >= batchFiles || size >= batchBytes {
			if err := flush(); err != nil {
				return nil, err
			}
		}
	}
	if len(batch) > 0 {
		err = flush()
	}
	return refused, err
}

func (u *upload) tally(results []*ambitv1.EventResult) (refused []problem) {
	for _, result := range results {
		switch {
		case result.Outcome == ingest.Refused:
			refused = append(refused, problem{result.Path, result.Error})
		case result.Error != "":
			u.Failed = append(u.Failed, problem{result.Path, result.Error})
		case u.stored[result.Path] == nil:
			u.Added++
		default:
			u.Updated++
		}
	}
	return refused
}
