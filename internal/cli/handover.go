package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/internal/filelimit"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// A run may change both a document's text and, through its folders, its readers. Those who come must not get the old
// text, not even from the history, and those who go must not get the new. So the text goes before the lists if readers
// only come, after them if they only go, and otherwise in the same transaction.

// handOver sets the folders' lists, with the files that cannot follow them. It returns those of them that the server
// refused, and the paths that are left to push.
func (u *upload) handOver(ctx context.Context, progress func()) (refused []problem, after []string, err error) {
	lists, err := u.changedLists(ctx)
	if err != nil {
		return nil, nil, err
	}
	var before, together []string
	for _, path := range u.local.paths {
		switch come, leave := u.turnover(u.stored[path], lists); {
		case !come:
			after = append(after, path)
		case leave:
			together = append(together, path)
		default:
			before = append(before, path)
		}
	}
	var events []*ambitv1.Event
	size := 0
	for event := range u.changed(together, progress) {
		if events, size = append(events, event), size+len(event.GetUpsert().Content); size > filelimit.Bytes || len(events)+len(lists) > ingest.MaxEvents {
			return nil, nil, fmt.Errorf("this run changes who may read %s, and replaces over %d files or %d MiB there, which cannot be one step, so nothing was pushed\n"+
				"First leave only the readers who may see both texts, with `ambit documents access`", u.Folder, ingest.MaxEvents-len(lists), filelimit.Bytes>>20)
		}
	}
	if refused, err = u.pushFiles(ctx, before, progress); err != nil {
		return nil, nil, err
	}
	files := len(events)
	// From the deepest up, so that a wide list never stands alone.
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(lists))) {
		events = append(events, &ambitv1.Event{Change: &ambitv1.Event_SetAccess{SetAccess: &ambitv1.SetAccess{Path: folder, Access: lists[folder]}}})
	}
	var results []*ambitv1.EventResult
	for batch := range slices.Chunk(events, ingest.MaxEvents) {
		answered, err := u.send(ctx, batch)
		if err != nil {
			return nil, nil, err
		}
		results = append(results, answered...)
	}
	for _, result := range results[files:] {
		if result.Outcome == ingest.Refused {
			return nil, nil, fmt.Errorf("cannot set the access of %s, so no new file was pushed: %s", result.Path, result.Error)
		}
	}
	return append(refused, u.tally(results[:files])...), after, nil
}

// changedLists returns, by folder, the lists that differ from the server's. It fails for one that may not be set.
func (u *upload) changedLists(ctx context.Context) (map[string]*ambitv1.Access, error) {
	lists := map[string]*ambitv1.Access{}
	for folder, access := range u.local.access {
		access, err := acl.CleanAccess(access)
		var stored *ambitv1.Access
		if err == nil {
			stored, err = u.session.GetFolderAccess(ctx, &ambitv1.GetFolderAccessRequest{Tenant: u.session.tenant, Path: folder})
		}
		if err != nil {
			return nil, fmt.Errorf("cannot set the access of %s, so no file was pushed: %w", folder, err)
		}
		if !proto.Equal(stored, access) {
			lists[folder] = access
		}
	}
	return lists, nil
}

// turnover reports whether changed lists could give a stored document, which may be nil, new readers, and whether
// they could take some away. In doubt, it says that they could.
func (u *upload) turnover(d *ambitv1.Document, changed map[string]*ambitv1.Access) (come, leave bool) {
	if d.GetParent() != "" { // its readers are its parent's, wherever that lies
		return len(changed) > 0, true
	}
	if d == nil || !slices.ContainsFunc(slices.Collect(acl.Folders(d.Path)), func(folder string) bool { return changed[folder] != nil }) {
		return false, false
	}
	next := acl.Resolve(d.Access, d.Path, func(folder string) *ambitv1.Access { return u.local.access[folder] })
	return next.Inherit || mayExceed(next, d.EffectiveAccess), next.Inherit || mayExceed(d.EffectiveAccess, next)
}

// mayExceed reports whether one resolved list could let in someone whom another does not.
func mayExceed(a, b *ambitv1.Access) bool {
	beyond := func(some, others []string) bool {
		return slices.ContainsFunc(some, func(id string) bool { return !slices.Contains(others, id) })
	}
	// Public takes in no external user, so it does not cover those who are named.
	return (a.GetPublic() && !b.GetPublic()) ||
		beyond(a.GetAccessUsers(), b.GetAccessUsers()) || beyond(a.GetAccessGroups(), b.GetAccessGroups()) ||
		beyond(b.GetDenyUsers(), a.GetDenyUsers()) || beyond(b.GetDenyGroups(), a.GetDenyGroups())
}
