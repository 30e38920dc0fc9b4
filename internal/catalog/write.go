package catalog

import (
	"context"
	"fmt"
)

// Record is a small thing that every replica mirrors: a user, an agent, a path's timeline.
type Record struct {
	Kind, ID string
	Body     []byte
	// Gone marks a deleted record, so that mirrors learn of it.
	Gone bool
}

// Content is a version's text.
type Content struct {
	ID   uint64
	Body []byte
}

// Batch is what one transaction writes. Each record and each content occurs in it once.
type Batch struct {
	// At is the time of the write, in Unix microseconds.
	At           int64
	Records      []Record
	Contents     []Content
	DropContents []uint64
	// DropVectors names documents. It takes effect before Vectors.
	DropVectors []uint64
	// Unused are vectors to erase, and need no values.
	Unused, Vectors []Vector
	// Audit, unless empty, is added to the audit trail.
	Audit []byte
}

// Write holds the tenant against all other writers, asks plan what to write, and makes that durable. It returns the
// tenant's head afterwards, whose revision has risen if there were records.
func (c *Catalog) Write(ctx context.Context, uid int64, plan func(Head) (*Batch, error)) (head Head, err error) {
	query := "SELECT uid, id, revision, changed_at FROM tenants WHERE uid = $1"
	if c.Shared() {
		// A replica that freezes while it holds the row would hold up every other for good.
		query += " AND set_config('idle_in_transaction_session_timeout', '60s', true) <> '' FOR UPDATE"
	}
	var batch *Batch
	err = c.transact(ctx, func(tx session) (err error) {
		if head, err = first(heads(ctx, tx, query, uid)); err != nil {
			return err
		}
		if batch, err = plan(head); err != nil {
			return err
		}
		return batch.write(ctx, tx, &head)
	})
	if err == nil && len(batch.DropContents)+len(batch.DropVectors)+len(batch.Unused) > 0 {
		c.erased.Store(true)
	}
	return head, err
}

func (b *Batch) write(ctx context.Context, tx session, head *Head) error {
	uid := head.UID
	if len(b.Records) > 0 {
		head.Revision, head.ChangedAt = head.Revision+1, max(head.ChangedAt, b.At)
		const raise = "UPDATE tenants SET revision = $2, changed_at = $3 WHERE uid = $1"
		if _, err := tx.ExecContext(ctx, raise, uid, head.Revision, head.ChangedAt); err != nil {
			return err
		}
	}
	if err := execAll(ctx, tx, `INSERT INTO records VALUES %s ON CONFLICT (tenant, kind, id)
		DO UPDATE SET revision = excluded.revision, gone = excluded.gone, body = excluded.body`, uid, b.Records,
		func(r Record) []any { return []any{r.Kind, r.ID, head.Revision, r.Gone, r.Body} }); err != nil {
		return err
	}
	if err := execAll(ctx, tx, "DELETE FROM contents WHERE tenant = $1 AND id IN (%s)", uid, b.DropContents, signed); err != nil {
		return err
	}
	if err := execAll(ctx, tx, "INSERT INTO contents VALUES %s", uid, b.Contents,
		func(c Content) []any { return []any{int64(c.ID), c.Body} }); err != nil {
		return err
	}
	if err := execAll(ctx, tx, "DELETE FROM vectors WHERE tenant = $1 AND document IN (%s)", uid, b.DropVectors, signed); err != nil {
		return err
	}
	unused := map[uint64][]TextHash{}
	for _, v := range b.Unused {
		unused[v.Document] = append(unused[v.Document], v.Hash)
	}
	for document, hashes := range unused {
		statement := fmt.Sprintf("DELETE FROM vectors WHERE tenant = $1 AND document = %d AND hash IN (%%s)", int64(document))
		if err := execAll(ctx, tx, statement, uid, hashes, TextHash.value); err != nil {
			return err
		}
	}
	if err := execAll(ctx, tx, "INSERT INTO vectors VALUES %s ON CONFLICT DO NOTHING", uid, b.Vectors, Vector.row); err != nil {
		return err
	}
	if len(b.Audit) == 0 {
		return nil
	}
	return appendAudit(ctx, tx, uid, b.At, b.Audit)
}
