package catalog

import (
	"context"
	"errors"
	"math/rand/v2"
)

// Errors about a tenant's existence.
var (
	ErrNoTenant     = errors.New("there is no such tenant")
	ErrTenantExists = errors.New("the tenant exists")
)

// Head is a tenant's row.
type Head struct {
	// UID is random and positive, so a tenant that is made again under its old ID shares nothing with the old one.
	UID      int64
	ID       string
	Revision int64
	// ChangedAt is the time of the last revision, in Unix microseconds. It never falls.
	ChangedAt int64
}

func heads(ctx context.Context, s session, query string, args ...any) ([]Head, error) {
	var all []Head
	var h Head
	err := each(ctx, s, query, args, []any{&h.UID, &h.ID, &h.Revision, &h.ChangedAt}, func() error {
		all = append(all, h)
		return nil
	})
	return all, err
}

func first(all []Head, err error) (Head, error) {
	if err != nil {
		return Head{}, err
	}
	if len(all) == 0 {
		return Head{}, ErrNoTenant
	}
	return all[0], nil
}

// Heads returns every tenant.
func (c *Catalog) Heads(ctx context.Context) ([]Head, error) {
	return heads(ctx, c.reads, "SELECT uid, id, revision, changed_at FROM tenants")
}

// Head returns one tenant, or ErrNoTenant.
func (c *Catalog) Head(ctx context.Context, id string) (Head, error) {
	return first(heads(ctx, c.reads, "SELECT uid, id, revision, changed_at FROM tenants WHERE id = $1", id))
}

// KeyOwner returns the tenant that has a record of the kind "key" with this id, or ErrNoTenant.
func (c *Catalog) KeyOwner(ctx context.Context, id string) (Head, error) {
	return first(heads(ctx, c.reads, `SELECT t.uid, t.id, t.revision, t.changed_at FROM records r
		JOIN tenants t ON t.uid = r.tenant WHERE r.kind = 'key' AND r.id = $1 AND NOT r.gone`, id))
}

// CreateTenant makes a tenant with its first records, or returns ErrTenantExists.
func (c *Catalog) CreateTenant(ctx context.Context, id string, batch *Batch) (Head, error) {
	head := Head{UID: rand.Int64() | 1, ID: id}
	err := c.transact(ctx, func(tx session) error {
		result, err := tx.ExecContext(ctx, "INSERT INTO tenants VALUES ($1, $2, 0, 0) ON CONFLICT DO NOTHING", head.UID, id)
		if err != nil {
			return err
		}
		if n, _ := result.RowsAffected(); n == 0 {
			return ErrTenantExists
		}
		return batch.write(ctx, tx, &head)
	})
	return head, err
}

// DeleteTenant erases a tenant and all that it holds.
func (c *Catalog) DeleteTenant(ctx context.Context, uid int64) error {
	defer c.erased.Store(true)
	return c.transact(ctx, func(tx session) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM tenants WHERE uid = $1", uid); err != nil {
			return err
		}
		tables, err := schema(ctx, tx, c.Shared())
		for _, table := range tables {
			if err == nil && table.has("tenant") {
				_, err = tx.ExecContext(ctx, "DELETE FROM "+table.name+" WHERE tenant = $1", uid)
			}
		}
		return err
	})
}

// Tidy removes the notes that were written while their tenant was being deleted, and the leases of dead replicas.
func (c *Catalog) Tidy(ctx context.Context) error {
	_, err := c.writes.ExecContext(ctx, "DELETE FROM notes WHERE tenant <> 0 AND tenant NOT IN (SELECT uid FROM tenants)")
	if err == nil && c.Shared() {
		_, err = c.writes.ExecContext(ctx, `DELETE FROM leases WHERE (tenant, name) IN
			(SELECT tenant, name FROM leases WHERE expires < `+databaseNow+` FOR UPDATE SKIP LOCKED)`)
	}
	return err
}
