package catalog

import (
	"context"
	"strconv"
)

// Changes calls record for each record written after a revision, and returns the head that they lead to: all of it
// from one snapshot. The head's revision is 0 if there are none.
func (c *Catalog) Changes(ctx context.Context, uid, after int64, record func(Record) error) (Head, error) {
	head := Head{UID: uid}
	var r Record
	err := each(ctx, c.reads, `SELECT t.revision, t.changed_at, r.kind, r.id, r.gone, r.body
		FROM tenants t JOIN records r ON r.tenant = t.uid WHERE t.uid = $1 AND r.revision > $2`,
		[]any{uid, after}, []any{&head.Revision, &head.ChangedAt, &r.Kind, &r.ID, &r.Gone, &r.Body},
		func() error { return record(r) })
	return head, err
}

// Contents calls content for each of the ids that still exists.
func (c *Catalog) Contents(ctx context.Context, uid int64, ids []uint64, content func(Content) error) error {
	return c.contents(ctx, "", uid, ids, content)
}

// SmallContents is Contents for those that have fewer bytes than a limit.
func (c *Catalog) SmallContents(ctx context.Context, uid int64, ids []uint64, limit int, content func(Content) error) error {
	return c.contents(ctx, " AND length(body) < "+strconv.Itoa(limit), uid, ids, content)
}

func (c *Catalog) contents(ctx context.Context, condition string, uid int64, ids []uint64, content func(Content) error) error {
	return inLists("SELECT id, body FROM contents WHERE tenant = $1 AND id IN (%s)"+condition, uid, ids, signed,
		func(query string, args []any) error {
			var id int64
			var body []byte
			return each(ctx, c.reads, query, args, []any{&id, &body}, func() error {
				return content(Content{uint64(id), body})
			})
		})
}

// Sizes returns the length in bytes of each of the contents that still exists.
func (c *Catalog) Sizes(ctx context.Context, uid int64, ids []uint64) (map[uint64]int, error) {
	sizes := make(map[uint64]int, len(ids))
	return sizes, inLists("SELECT id, coalesce(length(body), 0) FROM contents WHERE tenant = $1 AND id IN (%s)", uid, ids, signed,
		func(query string, args []any) error {
			var id, size int64
			return each(ctx, c.reads, query, args, []any{&id, &size}, func() error {
				sizes[uint64(id)] = int(size)
				return nil
			})
		})
}
