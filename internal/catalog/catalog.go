// Package catalog is the durable store, on SQLite or PostgreSQL. It keeps bytes and knows no rules.
//
// Each tenant has a revision, which every write of records raises by one while it holds the tenant's row. So revisions
// commit in order, and a reader that has seen one has seen all before it.
package catalog

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"modernc.org/sqlite"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Catalog is safe for concurrent use.
type Catalog struct {
	// On SQLite, writes queue for one connection instead of spinning on the file's lock.
	reads, writes *sql.DB
	folder        *flock.Flock // nil on PostgreSQL
	erased        atomic.Bool  // something was deleted since the last Scrub
	identity      string
}

// LockFolder makes a data folder if need be, and keeps every other process out of it until the lock is closed.
func LockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another process is using %s: stop it, or give this one its own --data", dir)
	}
	return lock, nil
}

// sqliteFile returns the path of a data folder's catalog, and its address for the driver.
func sqliteFile(dir string) (path, dsn string, err error) {
	path, err = filepath.Abs(filepath.Join(dir, "catalog.db"))
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return path, address.String() + "?_pragma=busy_timeout(10000)", err
}

// Open opens or makes the catalog at a PostgreSQL URL or, if that is empty, in a data folder.
func Open(ctx context.Context, dir, postgres string) (*Catalog, error) {
	if postgres != "" {
		return OpenPostgres(ctx, postgres)
	}
	return OpenSQLite(ctx, dir)
}

// OpenSQLite opens or makes the catalog in a data folder, which no other process may then use.
func OpenSQLite(ctx context.Context, dir string) (*Catalog, error) {
	path, dsn, err := sqliteFile(dir)
	if err != nil {
		return nil, err
	}
	c := &Catalog{}
	if c.folder, err = LockFolder(dir); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all, and gives its log the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(err, c.folder.Close())
	}
	c.writes, _ = sql.Open("sqlite", dsn+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=temp_store(MEMORY)&_pragma=secure_delete(ON)&_pragma=cache_size(-4096)&_pragma=wal_autocheckpoint(8192)")
	c.writes.SetMaxOpenConns(1)
	c.reads, _ = sql.Open("sqlite", dsn+"&_pragma=query_only(ON)")
	c.reads.SetMaxOpenConns(8)
	c.reads.SetMaxIdleConns(8)
	c.erased.Store(true) // the last process may have died before it scrubbed
	c, err = c.migrate(ctx, goose.DialectSQLite3)
	if _, own := errors.AsType[*sqlite.Error](err); own {
		err = fmt.Errorf("%w; make room if the disk of %s is full, and otherwise restore a backup", err, path)
	}
	return c, err
}

// OpenPostgres opens or makes a catalog that replicas share.
func OpenPostgres(ctx context.Context, address string) (*Catalog, error) {
	c := &Catalog{}
	// Two pools, so that writers who wait for a tenant's row cannot take every connection from searches.
	for _, pool := range []**sql.DB{&c.reads, &c.writes} {
		db, err := sql.Open("pgx", address)
		if err != nil {
			return nil, err
		}
		db.SetMaxOpenConns(8)
		db.SetMaxIdleConns(8)
		*pool = db
	}
	locker, err := lock.NewPostgresTableLocker(lock.WithTableLockTimeout(time.Second, 600))
	if err != nil {
		return nil, err
	}
	return c.migrate(ctx, goose.DialectPostgres, goose.WithLocker(locker))
}

func (c *Catalog) migrate(ctx context.Context, dialect goose.Dialect, options ...goose.ProviderOption) (*Catalog, error) {
	err := func() error {
		files, _ := fs.Sub(migrations, "migrations")
		provider, err := goose.NewProvider(dialect, c.writes, files, options...)
		if err != nil {
			return err
		}
		if _, err := provider.Up(ctx); err != nil {
			return err
		}
		format, err := provider.GetDBVersion(ctx)
		if err == nil {
			err = checkFormat(format)
		}
		if err == nil {
			err = c.identify(ctx)
		}
		return err
	}()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the catalog: %w", err), c.Close())
	}
	return c, nil
}

// identityKind is the kind of the note that holds the catalog's identity.
const identityKind = "catalog_identity"

func (c *Catalog) identify(ctx context.Context) error {
	fresh := make([]byte, 4)
	_, _ = rand.Read(fresh)
	_, err := c.writes.ExecContext(ctx, "INSERT INTO notes VALUES (0, $1, '', $2) ON CONFLICT DO NOTHING", identityKind, fresh)
	if err == nil {
		err = c.writes.QueryRowContext(ctx, "SELECT body FROM notes WHERE tenant = 0 AND kind = $1 AND id = ''", identityKind).Scan(&fresh)
	}
	c.identity = hex.EncodeToString(fresh)
	return err
}

// Identity is eight random hex digits that tell this catalog from every other, even one restored from its backup.
func (c *Catalog) Identity() string { return c.identity }

// Shared reports whether other processes may write to the catalog.
func (c *Catalog) Shared() bool { return c.folder == nil }

// Ping reports whether the catalog can be read.
func (c *Catalog) Ping(ctx context.Context) error { return c.reads.PingContext(ctx) }

// Check reports whether the catalog can be read and written.
func (c *Catalog) Check(ctx context.Context) error {
	_, err := c.writes.ExecContext(ctx, `INSERT INTO notes VALUES (0, 'write_check', '', $1)
		ON CONFLICT (tenant, kind, id) DO UPDATE SET body = excluded.body`, []byte(rand.Text()))
	return errors.Join(err, c.Ping(ctx))
}

// Inspect reads all of SQLite's file, and fails if its structure is damaged. PostgreSQL looks after its own.
func (c *Catalog) Inspect(ctx context.Context) error {
	if c.Shared() {
		return nil
	}
	var verdict string
	err := c.reads.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("its file is damaged, so restore a backup: %s", strings.Join(strings.Fields(verdict), " "))
	}
	return err
}

// Scrub empties SQLite's log, which still holds the pages of whatever was deleted.
func (c *Catalog) Scrub(ctx context.Context) error {
	if c.Shared() || !c.erased.Swap(false) {
		return nil
	}
	// A long reader would otherwise make the checkpoint, and every writer behind it, wait.
	conn, err := c.writes.Conn(ctx)
	if err != nil {
		return err
	}
	var busy, pages, moved int
	_, err = conn.ExecContext(ctx, "PRAGMA busy_timeout(20)")
	err = errors.Join(err, conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &pages, &moved))
	if err != nil || busy != 0 {
		c.erased.Store(true)
	}
	_, restore := conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA busy_timeout(10000)")
	return errors.Join(err, restore, conn.Close())
}

// Close frees the catalog for another process.
func (c *Catalog) Close() error {
	err := errors.Join(c.reads.Close(), c.writes.Close())
	if c.folder != nil {
		err = errors.Join(err, c.folder.Close())
	}
	return err
}
