package catalog

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protodelim"

	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// Summary says what a backup holds.
type Summary struct{ Tenants, Rows int }

// carried selects, of some tables, the rows that mean anything to another installation. The ledger, the leases and the
// identity are about this one's index and replicas.
var carried = map[string]string{
	"records": " WHERE kind <> 'ledger'",
	"notes":   " WHERE kind <> '" + identityKind + "'",
	"leases":  " WHERE 1 = 0",
}

// Backup writes one snapshot of the catalog at a PostgreSQL URL or, if that is empty, in a data folder. It only reads,
// so servers may go on using the catalog.
func Backup(ctx context.Context, dir, postgres string, w io.Writer) (summary Summary, err error) {
	driver, address, options := "pgx", postgres, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	if postgres == "" {
		path, dsn, err := sqliteFile(dir)
		if _, missing := os.Stat(path); err != nil || missing != nil {
			return summary, fmt.Errorf("there is no catalog in %s: name the server's --data or --catalog", dir)
		}
		driver, address, options = "sqlite", dsn+"&_pragma=query_only(ON)", nil
	}
	db, err := sql.Open(driver, address)
	if err != nil {
		return summary, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return summary, err
	}
	defer func() { _ = tx.Rollback() }()
	var format int64
	if err := tx.QueryRowContext(ctx, "SELECT max(version_id) FROM goose_db_version").Scan(&format); err != nil {
		return summary, fmt.Errorf("this is not a catalog of Ambit: %w", err)
	}
	if err := checkFormat(format); err != nil {
		return summary, err
	}
	tables, err := schema(ctx, tx, postgres != "")
	if err != nil {
		return summary, err
	}
	buffered := bufio.NewWriterSize(w, 1<<20)
	out, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	write := func(frame *storev1.Frame) error {
		_, err := protodelim.MarshalTo(out, frame)
		return err
	}
	err = write(&storev1.Frame{Kind: &storev1.Frame_Format{Format: format}})
	for _, t := range tables {
		if err == nil {
			err = t.dump(ctx, tx, &summary, write)
		}
	}
	if err != nil {
		return summary, err
	}
	return summary, errors.Join(write(&storev1.Frame{Kind: &storev1.Frame_End{End: int64(summary.Rows)}}), out.Close(), buffered.Flush())
}

func (s *Summary) count(table string) {
	if s.Rows++; table == "tenants" {
		s.Tenants++
	}
}

func (t *table) dump(ctx context.Context, tx *sql.Tx, summary *Summary, write func(*storev1.Frame) error) error {
	if err := write(&storev1.Frame{Kind: &storev1.Frame_Table{Table: &storev1.Table{Name: t.name, Columns: t.columns}}}); err != nil {
		return err
	}
	values, dest := make([]any, len(t.columns)), make([]any, len(t.columns))
	for i := range dest {
		dest[i] = &values[i]
	}
	return each(ctx, tx, "SELECT "+strings.Join(t.columns, ", ")+" FROM "+t.name+carried[t.name], nil, dest, func() error {
		row := &storev1.Row{}
		for i, value := range values {
			cell := &storev1.Cell{}
			switch value := value.(type) {
			case nil:
			case int64:
				cell.Value = &storev1.Cell_Number{Number: value}
			case bool:
				cell.Value = &storev1.Cell_Number{Number: map[bool]int64{true: 1}[value]}
			case string:
				cell.Value = &storev1.Cell_Text{Text: value}
			case []byte:
				cell.Value = &storev1.Cell_Blob{Blob: value}
			default:
				return fmt.Errorf("a backup cannot hold the %T in %s.%s", value, t.name, t.columns[i])
			}
			row.Cells = append(row.Cells, cell)
		}
		summary.count(t.name)
		return write(&storev1.Frame{Kind: &storev1.Frame_Row{Row: row}})
	})
}
