package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/ambit-rag/ambit/acl"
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

// lists sets the folders' access from the deepest up, so that a wide list never stands alone.
func (u *upload) lists() (events []*ambitv1.Event) {
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(u.local.access))) {
		events = append(events, &ambitv1.Event{Change: &ambitv1.Event_SetAccess{
			SetAccess: &ambitv1.SetAccess{Path: folder, Access: u.local.access[folder]},
		}})
	}
	return events
}

// mayWiden reports whether the folders' lists could give a stored document a reader that it lacks.
func (u *upload) mayWiden(d *ambitv1.Document) bool {
	now := d.EffectiveAccess
	next := acl.Resolve(d.Access, d.Path, func(folder string) *ambitv1.Access { return u.local.access[folder] })
	beyond := func(some, others []string) bool {
		return slices.ContainsFunc(some, func(id string) bool { return !slices.Contains(others, id) })
	}
	if beyond(now.GetDenyUsers(), next.DenyUsers) || beyond(now.GetDenyGroups(), next.DenyGroups) {
		return true
	}
	return !now.GetPublic() &&
		(next.Public || next.Inherit || beyond(next.AccessUsers, now.GetAccessUsers()) || beyond(next.AccessGroups, now.GetAccessGroups()))
}

func (u *upload) prune(ctx context.Context, approve bool) error {
	answer, err := u.session.SubmitManifest(ctx, &ambitv1.SubmitManifestRequest{
		Tenant: u.session.tenant, Folder: u.Folder, Paths: u.local.paths, Approve: approve,
	})
	u.Deleted, u.Held = append(u.Deleted, answer.GetDeleted()...), append(u.Held, answer.GetHeld()...)
	return err
}

// push replaces a document that may gain readers before it sets the lists, since a version keeps in the history the
// readers that it last had. Every other file follows the lists.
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
	var first, rest []string
	for _, path := range u.local.paths {
		if stored := u.stored[path]; stored != nil && u.mayWiden(stored) {
			first = append(first, path)
		} else {
			rest = append(rest, path)
		}
	}
	early, err := u.pushFiles(ctx, first, u.lists(), func(done int) { _ = bar.Set(done) })
	if err != nil {
		return err
	}
	refused, err := u.pushFiles(ctx, rest, nil, func(done int) { _ = bar.Set(len(first) + done) })
	if refused = append(early, refused...); err != nil || u.Added == 0 {
		u.Failed = append(u.Failed, refused...)
		return err
	}
	// An attachment is refused if it comes before its parent.
	again := make([]string, len(refused))
	for i, p := range refused {
		again[i] = p.Path
	}
	refused, err = u.pushFiles(ctx, again, nil, func(int) {})
	u.Failed = append(u.Failed, refused...)
	return err
}

// pushFiles pushes those of the files whose hash has changed, with the lists in the same call as the last of them. It
// returns the files that the server refused.
func (u *upload) pushFiles(ctx context.Context, paths []string, lists []*ambitv1.Event, progress func(done int)) (refused []problem, _ error) {
	var batch []*ambitv1.Event
	size := 0
	for i, path := range paths {
		switch upsert, err := u.local.upsert(path); {
		case err != nil:
			u.Failed = append(u.Failed, problem{path, err.Error()})
		case upsert.Hash != u.stored[path].GetHash():
			if len(batch) >= batchFiles || size >= batchBytes {
				results, err := u.send(ctx, batch)
				if err != nil {
					return nil, err
				}
				refused, batch, size = append(refused, u.tally(results)...), nil, 0
			}
			batch, size = append(batch, &ambitv1.Event{Change: &ambitv1.Event_Upsert{Upsert: upsert}}), size+len(upsert.Content)
		case u.stored[path].Error != "":
			u.Failed = append(u.Failed, problem{path, u.stored[path].Error})
		default:
			u.Unchanged++
		}
		progress(i + 1 - len(batch))
	}
	var results []*ambitv1.EventResult
	for events := range slices.Chunk(slices.Concat(batch, lists), ingest.MaxEvents) {
		answered, err := u.send(ctx, events)
		if err != nil {
			return nil, err
		}
		results = append(results, answered...)
	}
	for _, result := range results[len(batch):] {
		if result.Outcome == ingest.Refused {
			return nil, fmt.Errorf("cannot set the access of %s, so no new file was pushed: %s", result.Path, result.Error)
		}
	}
	return append(refused, u.tally(results[:len(batch)])...), nil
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
