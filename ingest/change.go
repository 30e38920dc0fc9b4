// Package ingest turns events into changes of the catalog. Package indexer takes them from there.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/filelimit"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// The outcomes of an event.
const (
	Applied   = "applied"
	Unchanged = "unchanged"
	Late      = "late"
	Refused   = "refused"
)

var errLate = errors.New("late")

// Origin is where events come from.
type Origin struct {
	Actor state.Actor
	// Rules bound the paths that the events may change.
	Rules *acl.Rules
	// Source is the id of the source that the events mirror, if any. A source states how things stand, so the rights
	// that its upserts leave out are reset, not kept.
	Source string
	// Class is the class of the documents that name none.
	Class string
}

// Writer applies events.
type Writer struct {
	// Vectors says whether chunks may bring their own.
	Vectors bool
}

// Change is an event that has been checked, and whose content has been read. It can be applied once.
type Change struct {
	// Path is the event's path, in its one spelling if it has one.
	Path string
	// ModifiedAt, if set, is a new text's updated_at where the event gives none, in Unix microseconds.
	ModifiedAt int64
	// Parent is the document that an upsert attaches to, if any.
	Parent string

	origin   Origin
	sequence int64
	// size is that of the content that it stores.
	size int
	// problem says why the text of an upsert cannot be served.
	problem string
	refusal error
	// apply checks everything before it changes anything, and reports whether it did.
	apply func(*state.Tx) (changed bool, err error)
}

// maxBatchBytes bounds the content that one batch holds until it is applied. Any one file fits.
const maxBatchBytes = 2 * filelimit.TextBytes

// Prepare does the slow part of each event, which needs no lock. It fails only if the context ends, or if several
// files together are too large.
func (w Writer) Prepare(ctx context.Context, tenant *state.Tenant, origin Origin, events []*ambitv1.Event) ([]*Change, error) {
	var zone *time.Location
	tenant.Read(func(s *state.State, _ int64) { zone = s.Zone })
	changes := make([]*Change, len(events))
	var held atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, event := range events {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			changes[i] = &Change{origin: origin, sequence: event.GetSequence()}
			changes[i].refusal = w.prepare(ctx, changes[i], event, zone)
			if held.Add(int64(changes[i].size)) > maxBatchBytes {
				return fault.Invalid("the files of a batch may hold at most %d MiB of text: send fewer at once", maxBatchBytes>>20)
			}
			return ctx.Err()
		})
	}
	return changes, group.Wait()
}

func (w Writer) prepare(ctx context.Context, c *Change, event *ambitv1.Event, zone *time.Location) error {
	which := event.ProtoReflect().WhichOneof(event.ProtoReflect().Descriptor().Oneofs().Get(0))
	if which == nil {
		return errors.New("an event needs one of upsert, set_access, delete, repeal, cancel and move")
	}
	c.Path = event.ProtoReflect().Get(which).Message().Interface().(interface{ GetPath() string }).GetPath()
	path, err := acl.CleanPath(c.Path)
	if err != nil {
		return err
	}
	if c.Path = path; c.sequence < 0 {
		return errors.New("sequence cannot be negative")
	}
	switch change := event.Change.(type) {
	case *ambitv1.Event_Upsert:
		return w.prepareUpsert(ctx, c, change.Upsert, zone)
	case *ambitv1.Event_SetAccess:
		return c.prepareSetAccess(change.SetAccess)
	case *ambitv1.Event_Move:
		to, err := acl.CleanPath(change.Move.GetTo())
		c.apply = func(tx *state.Tx) (bool, error) { return c.move(tx, to) }
		return err
	case *ambitv1.Event_Cancel:
		c.apply = func(tx *state.Tx) (bool, error) { return c.cancel(tx, change.Cancel.GetVersion()) }
	case *ambitv1.Event_Repeal:
		c.apply = c.repeal
	case *ambitv1.Event_Delete:
		c.apply = c.delete
	}
	return nil
}

// Apply makes the change, or if it is refused or late, none of it.
func (c *Change) Apply(tx *state.Tx) *ambitv1.EventResult {
	changed, err := false, c.refusal
	if err == nil {
		changed, err = c.apply(tx)
	}
	problem := cmp.Or(c.problem, unconfirmable(tx.Settings(), tx.Node(c.Path).GetDocument()))
	switch {
	case errors.Is(err, errLate):
		return &ambitv1.EventResult{Path: c.Path, Outcome: Late}
	case err != nil:
		return &ambitv1.EventResult{Path: c.Path, Outcome: Refused, Error: err.Error()}
	case changed:
		return &ambitv1.EventResult{Path: c.Path, Outcome: Applied, Error: problem}
	default:
		return &ambitv1.EventResult{Path: c.Path, Outcome: Unchanged, Error: problem}
	}
}

// Apply applies events in order, in one transaction.
func (w Writer) Apply(ctx context.Context, tenant *state.Tenant, origin Origin, events []*ambitv1.Event) ([]*ambitv1.EventResult, error) {
	changes, err := w.Prepare(ctx, tenant, origin, events)
	if err != nil {
		return nil, err
	}
	results := make([]*ambitv1.EventResult, len(changes))
	return results, tenant.Update(ctx, func(tx *state.Tx) error {
		for i, change := range changes {
			results[i] = change.Apply(tx)
		}
		return nil
	})
}

// edit returns a copy of the node at a path, with its document settled, for the caller to change and store.
func edit(tx *state.Tx, path string) *storev1.Node {
	old := tx.Node(path)
	doc, _ := tx.Settled(path, tx.Now)
	return &storev1.Node{
		Document: proto.CloneOf(doc), Folder: old.GetFolder(),
		ContentSequence: old.GetContentSequence(), AccessSequence: old.GetAccessSequence(),
	}
}

// advance raises one of a node's counters to the event's sequence, unless the event is late.
func (c *Change) advance(counter *int64) error {
	if c.sequence != 0 && c.sequence <= *counter {
		return errLate
	}
	*counter = max(*counter, c.sequence)
	return nil
}

func (c *Change) audit(tx *state.Tx, action, path string, detail proto.Message) {
	tx.Audit(c.origin.Actor, action, path, state.Detail(detail))
}

func noDocument(path string) error { return fmt.Errorf("there is no document at %s", path) }
