package catalog

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// Errors of Restore.
var (
	ErrDamaged  = errors.New("the file is not a backup of Ambit, or is damaged or cut short")
	ErrNotEmpty = errors.New("the catalog has tenants already: restore into a new data folder or database")
)

// maxFrame is above the largest row that a request can lead to.
const maxFrame = 1 << 30

// Restore fills the catalog at a PostgreSQL URL or, if that is empty, in a data folder. That must have no tenants, and
// no server may be using it. It takes all of the backup or nothing.
func Restore(ctx context.Context, dir, postgres string, backup io.ReadSeeker) (Summary, error) {
	// A first reading finds damage before so much as a folder is made.
	summary, err := readBackup(backup, func(*storev1.Table, []*storev1.Row) error { return ctx.Err() })
	if err != nil {
		return summary, err
	}
	if _, err := backup.Seek(0, io.SeekStart); err != nil {
		return summary, err
	}
	c, err := Open(ctx, dir, postgres)
	if err != nil {
		return summary, err
	}
	err = c.transact(ctx, func(tx session) error {
		tables, err := c.empty(ctx, tx)
		if err != nil {
			return err
		}
		_, err = readBackup(backup, func(stored *storev1.Table, rows []*storev1.Row) error {
			i := slices.IndexFunc(tables, func(t *table) bool { return t.name == stored.Name })
			if i < 0 || slices.ContainsFunc(stored.Columns, func(column string) bool { return !tables[i].has(column) }) {
				return fmt.Errorf("the backup's table %q does not fit this release: restore it with the one that made it", stored.Name)
			}
			return tables[i].insert(ctx, tx, stored.Columns, rows)
		})
		return err
	})
	return summary, errors.Join(err, c.Close())
}

// empty removes what a server leaves in a catalog without tenants, its identity included, and returns the tables.
func (c *Catalog) empty(ctx context.Context, tx session) ([]*table, error) {
	if c.Shared() {
		if _, err := tx.ExecContext(ctx, "LOCK TABLE tenants IN SHARE ROW EXCLUSIVE MODE"); err != nil {
			return nil, err
		}
	}
	var tenants int
	if err := each(ctx, tx, "SELECT count(*) FROM tenants", nil, []any{&tenants}, func() error { return nil }); err != nil {
		return nil, err
	} else if tenants > 0 {
		return nil, ErrNotEmpty
	}
	tables, err := schema(ctx, tx, c.Shared())
	for _, t := range tables {
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM "+t.name)
		}
	}
	return tables, err
}

// readBackup calls load with a few rows of one table at a time, and fails unless the backup turns out whole.
func readBackup(backup io.Reader, load func(*storev1.Table, []*storev1.Row) error) (summary Summary, err error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(backup, 1<<20))
	if err != nil {
		return summary, ErrDamaged
	}
	in, frames := bufio.NewReader(unzipped), protodelim.UnmarshalOptions{MaxSize: maxFrame}
	frame := &storev1.Frame{}
	if frames.UnmarshalFrom(in, frame) != nil || frame.GetFormat() <= 0 {
		return summary, ErrDamaged
	}
	if err := checkFormat(frame.GetFormat()); err != nil {
		return summary, err
	}
	var table *storev1.Table
	var rows []*storev1.Row
	for size := 0; ; {
		if frames.UnmarshalFrom(in, frame) != nil {
			return summary, ErrDamaged
		}
		row := frame.GetRow()
		if len(rows) > 0 && (row == nil || (len(rows)+1)*len(table.Columns) > maxArguments || size > 4<<20) {
			if err := load(table, rows); err != nil {
				return summary, err
			}
			rows, size = nil, 0
		}
		switch kind := frame.Kind.(type) {
		case *storev1.Frame_Table:
			table = kind.Table
		case *storev1.Frame_End:
			// The checksum is tested at the end of the stream.
			if _, err := in.ReadByte(); !errors.Is(err, io.EOF) || kind.End != int64(summary.Rows) {
				return summary, ErrDamaged
			}
			return summary, nil
		default:
			if len(row.GetCells()) == 0 || len(row.Cells) != len(table.GetColumns()) {
				return summary, ErrDamaged
			}
			rows, size = append(rows, row), size+proto.Size(row)
			summary.count(table.Name)
		}
	}
}

func (t *table) insert(ctx context.Context, tx session, columns []string, rows []*storev1.Row) error {
	var args []any
	var tuples []string
	for _, row := range rows {
		marks := make([]string, len(columns))
		for i, cell := range row.Cells {
			var value any
			switch stored := cell.Value.(type) {
			case *storev1.Cell_Number:
				if value = stored.Number; slices.Contains(t.booleans, columns[i]) {
					value = stored.Number != 0
				}
			case *storev1.Cell_Text:
				value = stored.Text
			case *storev1.Cell_Blob:
				value = stored.Blob
			}
			args = append(args, value)
			marks[i] = "$" + strconv.Itoa(len(args))
		}
		tuples = append(tuples, "("+strings.Join(marks, ", ")+")")
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO "+t.name+" ("+strings.Join(columns, ", ")+") VALUES "+strings.Join(tuples, ", "), args...)
	return err
}
