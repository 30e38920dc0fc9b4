package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/ingest/declare"
	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/internal/sheet"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// maxResultBytes bounds a query's result, which is held in memory for the length of a scan.
const maxResultBytes = 256 << 20

// query lists the rows of a PostgreSQL query, all from one snapshot.
type query struct{ *ambitv1.QuerySource }

func openQuery(config *ambitv1.QuerySource) (Source, error) {
	if config.GetUrl() == "" || strings.TrimSpace(config.GetQuery()) == "" {
		return nil, errors.New("give a url and a query")
	}
	return query{config}, CheckSecret("url", config.Url)
}

func (query) Close() error { return nil }

func (q query) List(ctx context.Context) ([]Item, error) {
	rows, err := q.rows(ctx)
	if err != nil {
		return nil, err
	}
	items := make([]Item, len(rows))
	for i, row := range rows {
		if items[i], err = rowItem(gjson.Parse(row)); err != nil {
			return nil, err
		}
		rows[i] = "" // so that the result is not held twice
	}
	return items, nil
}

// rows returns each row as a JSON object.
func (q query) rows(ctx context.Context) (all []string, err error) {
	address, err := Secret(q.Url)
	if err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(address)
	if err != nil { // its message quotes the URL
		return nil, fmt.Errorf("the secret %s is not a PostgreSQL URL", q.Url)
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, err
	}
	rows, err := tx.Query(ctx, "SELECT row_to_json(ambit_row)::text FROM (\n"+strings.TrimRight(q.Query, "; \t\r\n")+"\n) ambit_row")
	if err != nil {
		return nil, err
	}
	var row string
	size := 0
	_, err = pgx.ForEachRow(rows, []any{&row}, func() error {
		if size += len(row); size > maxResultBytes || len(all) == maxItems {
			cancel() // or the driver would read all the other rows first
			return fmt.Errorf("the result has more than %d MiB or %d rows: split it into several sources", maxResultBytes>>20, maxItems)
		}
		all = append(all, row)
		return nil
	})
	return all, err
}

// rowItem makes a row's document: its text, with the other columns as metadata, or else a record of those columns. An
// error is about the query, and a Problem about the row.
func rowItem(row gjson.Result) (item Item, err error) {
	var fields declare.Fields
	var id, name, text gjson.Result
	var record []string
	metadata, seen := map[string]string{}, map[string]bool{}
	for column, value := range row.ForEach {
		key, field := sheet.Key(column.Str), declare.Field(column.Str)
		switch {
		case seen[key]:
			return item, fmt.Errorf("the query has two columns named %q: rename one", column.Str)
		case key == "path":
			name = value
		case key == "text":
			text = value
		case field != "":
			item.Problem = errors.Join(item.Problem, setColumn(&fields, field, value))
		case declare.LooksLikeAccess(key):
			return item, fmt.Errorf("column %q looks like an access column: spell it as one, such as access_groups, or rename it", column.Str)
		default:
			if record = append(record, column.Raw+":"+value.Raw); value.Type != gjson.Null {
				metadata[strings.Clone(column.Str)] = textOf(value)
			}
			if key == "id" {
				id = value
			}
		}
		seen[key] = true
	}
	if !name.Exists() {
		name = id
	}
	if item.Path = strings.TrimPrefix(textOf(name), "/"); item.Path == "" {
		return item, errors.New("each row needs a path or an id, in a column of that name")
	}
	item.Fields = fields.Upsert(path.Dir(item.Path))
	content := []byte("{" + strings.Join(record, ",") + "}")
	if text.Exists() {
		if content, item.Fields.Metadata = []byte(text.String()), metadata; !extract.Supported(item.Path) {
			item.Path += ".md"
		}
	} else {
		item.Path = strings.TrimSuffix(item.Path, ".json") + ".json"
	}
	item.Stamp = fmt.Sprintf("%x", sha256.Sum256(content))
	return item.sized(int64(len(content)), func(context.Context) (io.ReadCloser, error) { return inMemory(content), nil }), nil
}

// textOf keeps a number's digits, as in version 1.10. It returns a copy, which does not hold the whole row in memory.
func textOf(value gjson.Result) string {
	if value.Type == gjson.Number {
		return strings.Clone(value.Raw)
	}
	return strings.Clone(value.String())
}

// setColumn reads NULL as nothing, which in a column of readers is nobody.
func setColumn(fields *declare.Fields, name string, value gjson.Result) error {
	if value.Type == gjson.String && strings.HasPrefix(value.Str, "{") && name != "title" {
		return fmt.Errorf("%s is an array written as text: cast it to text[]", name)
	}
	if !value.IsArray() {
		return fields.SetText(name, textOf(value))
	}
	var values []string
	for _, element := range value.Array() {
		if element.Type != gjson.Null {
			values = append(values, textOf(element))
		}
	}
	return fields.Set(name, values)
}
