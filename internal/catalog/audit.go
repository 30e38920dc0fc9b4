package catalog

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"
)

// AuditRow is one batch of events.
type AuditRow struct {
	// At is the time of its latest event. ID sets apart, in order of writing, the rows that share it.
	At, ID int64
	Body   []byte
}

var auditRows, firstAuditID = atomic.Int64{}, time.Now().UnixNano()

// AppendAudit adds a batch of events, none later than at, to the trail of a tenant that still exists.
func (c *Catalog) AppendAudit(ctx context.Context, uid, at int64, body []byte) error {
	return appendAudit(ctx, c.writes, uid, at, body)
}

func appendAudit(ctx context.Context, s session, uid, at int64, body []byte) error {
	_, err := s.ExecContext(ctx, "INSERT INTO audit SELECT uid, $2, $3, $4 FROM tenants WHERE uid = $1",
		uid, at, firstAuditID+auditRows.Add(1), body)
	return err
}

// AuditBefore returns up to limit of the rows that come before a row, latest first.
func (c *Catalog) AuditBefore(ctx context.Context, uid int64, before AuditRow, limit int) (rows []AuditRow, err error) {
	var row AuditRow
	err = each(ctx, c.reads, `SELECT at, id, body FROM audit WHERE tenant = $1 AND (at, id) < ($2, $3)
		ORDER BY at DESC, id DESC LIMIT $4`, []any{uid, before.At, before.ID, limit}, []any{&row.At, &row.ID, &row.Body},
		func() error {
			rows = append(rows, row)
			return nil
		})
	return rows, err
}

// OldestAudit returns the time of each tenant's first row, if it has one.
func (c *Catalog) OldestAudit(ctx context.Context) (map[int64]int64, error) {
	oldest := map[int64]int64{}
	var uid int64
	var at sql.NullInt64
	return oldest, each(ctx, c.reads, "SELECT uid, (SELECT min(at) FROM audit WHERE tenant = uid) FROM tenants", nil, []any{&uid, &at}, func() error {
		if at.Valid {
			oldest[uid] = at.Int64
		}
		return nil
	})
}

// EraseAudit deletes the rows from before a time, a few at once so that other writers get their turn.
func (c *Catalog) EraseAudit(ctx context.Context, uid, before int64) error {
	for {
		result, err := c.writes.ExecContext(ctx, `DELETE FROM audit WHERE tenant = $1 AND (at, id) IN
			(SELECT at, id FROM audit WHERE tenant = $1 AND at < $2 LIMIT 100)`, uid, before)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); n == 0 {
			return err
		}
		c.erased.Store(true)
	}
}
