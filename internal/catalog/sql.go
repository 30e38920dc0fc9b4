package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// maxArguments bounds one statement. Binding is quadratic in SQLite's driver, so few are faster than many.
const maxArguments = 240

type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each runs a query, and calls row after each row has been scanned into dest.
func each(ctx context.Context, s session, query string, args, dest []any, row func() error) error {
	rows, err := s.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(dest...); err == nil {
			err = row()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// inLists calls run for one share of the items after another. Its statement has the %s of the template replaced by the
// share's placeholders, as "$2, $3" or, where an item has several values, "($1, $2, $3), ($1, $4, $5)".
// $1 is the tenant.
func inLists[T any](
	template string, tenant int64, items []T, values func(T) []any, run func(statement string, args []any) error,
) error {
	if len(items) == 0 {
		return nil
	}
	width := len(values(items[0]))
	for share := range slices.Chunk(items, maxArguments/width) {
		args, list := []any{tenant}, make([]string, len(share))
		for i, item := range share {
			marks := make([]string, width)
			for j := range marks {
				marks[j] = "$" + strconv.Itoa(len(args)+j+1)
			}
			if list[i] = strings.Join(marks, ", "); width > 1 {
				list[i] = "($1, " + list[i] + ")"
			}
			args = append(args, values(item)...)
		}
		if err := run(strings.Replace(template, "%s", strings.Join(list, ", "), 1), args); err != nil {
			return err
		}
	}
	return nil
}

// execAll is inLists for a statement that returns nothing.
func execAll[T any](ctx context.Context, s session, template string, tenant int64, items []T, values func(T) []any) error {
	return inLists(template, tenant, items, values, func(statement string, args []any) error {
		_, err := s.ExecContext(ctx, statement, args...)
		return err
	})
}

func signed(id uint64) []any { return []any{int64(id)} }

// repeating parses a statement once, however often it comes in a row. PostgreSQL's driver does so by itself.
type repeating struct {
	*sql.Tx
	text     string
	prepared *sql.Stmt
}

func (r *repeating) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	if text != r.text {
		prepared, err := r.PrepareContext(ctx, text)
		if err != nil {
			return nil, err
		}
		if r.prepared != nil {
			_ = r.prepared.Close() // the last goes with the transaction
		}
		r.text, r.prepared = text, prepared
	}
	return r.prepared.ExecContext(ctx, args...)
}

func (c *Catalog) transact(ctx context.Context, do func(session) error) error {
	tx, err := c.writes.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var s session = tx
	if !c.Shared() {
		s = &repeating{Tx: tx}
	}
	if err := do(s); err != nil {
		return err
	}
	return tx.Commit()
}
