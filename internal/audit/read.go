package audit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const (
	defaultRetentionDays = 365
	// A row may hold a thousand events, so a walk reads few at first, and more each time up to this.
	rowsPerRead = 64
)

// Place orders events: by time, then by the row that holds them, then within it.
type Place struct{ At, Row, Index int64 }

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.At, q.At), cmp.Compare(p.Row, q.Row), cmp.Compare(p.Index, q.Index))
}

type placed struct {
	Place
	event *ambitv1.AuditEvent
}

// Walk calls visit with each stored event before a place, newest first, until it returns false. It checks no rights.
func (l *Log) Walk(ctx context.Context, tenant int64, before Place, visit func(Place, *ambitv1.AuditEvent) bool) error {
	// Rows overlap in time, so an event waits here until no unread row can hold a later one.
	var waiting []placed
	last := catalog.AuditRow{At: min(before.At, math.MaxInt64-maxSpread) + maxSpread, ID: math.MaxInt64}
	for limit := 2; ; limit = min(2*limit, rowsPerRead) {
		rows, err := l.catalog.AuditBefore(ctx, tenant, last, limit)
		if err != nil {
			return err
		}
		for _, last = range rows {
			var batch storev1.AuditBatch
			if err := proto.Unmarshal(last.Body, &batch); err != nil {
				return err
			}
			for i, event := range batch.Events {
				if place := (Place{event.At, last.ID, int64(i)}); place.compare(before) < 0 {
					waiting = append(waiting, placed{place, event})
				}
			}
		}
		slices.SortFunc(waiting, func(a, b placed) int { return b.compare(a.Place) })
		ended := len(rows) < limit
		for ; len(waiting) > 0 && (ended || waiting[0].compare(Place{last.At, last.ID, 0}) >= 0); waiting = waiting[1:] {
			if !visit(waiting[0].Place, waiting[0].event) {
				return nil
			}
		}
		if ended {
			return nil
		}
	}
}

// RetentionDays returns how long a tenant keeps its trail.
func RetentionDays(settings *ambitv1.Tenant) int32 {
	return cmp.Or(settings.GetAuditRetentionDays(), defaultRetentionDays)
}

// KeptSince returns the time of the oldest event that a tenant still keeps.
func KeptSince(s *state.State, now int64) int64 {
	return now - int64(RetentionDays(s.Settings()))*(24*time.Hour).Microseconds()
}

// Expire erases the events that have outlived their tenant's retention.
func (l *Log) Expire(ctx context.Context, tenants []*state.Tenant) error {
	oldest, err := l.catalog.OldestAudit(ctx)
	for _, tenant := range tenants {
		var since int64
		tenant.Read(func(s *state.State, now int64) { since = KeptSince(s, now) })
		if at, found := oldest[tenant.UID]; found && at < since {
			err = errors.Join(err, l.catalog.EraseAudit(ctx, tenant.UID, since))
		}
	}
	return err
}
