// Package source lists and reads the places where documents live. Package freshness/follow compares them with the
// catalog.
package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/ambit-rag/ambit/ingest/declare"
	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/internal/filelimit"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// maxItems bounds one listing.
const maxItems = 2_000_000

var errTooMany = fmt.Errorf("it has more than %d entries: split it into several sources", maxItems)

// Source is one place. Its methods are called one at a time.
type Source interface {
	// List returns all that the source holds, or fails: what a listing lacks is deleted. Its items can be read, from
	// several goroutines, until the next call.
	List(ctx context.Context) ([]Item, error)
	Close() error
}

// Item is one file, page or row.
type Item struct {
	// Path leads from the source's root, with / between its segments and none before them.
	Path string
	// Stamp changes whenever the content does, and perhaps at other times. If it is empty, only reading tells.
	Stamp string
	// ModifiedAt is when the text was last written, and ChangedAt when it came to be here. Either may be unknown.
	ModifiedAt, ChangedAt time.Time
	// Fields are what the source states about an item that is no file, such as a row's access columns.
	Fields *ambitv1.Upsert
	// Problem says why the item must not be served.
	Problem error
	// open is nil for a link, which is never followed: it could lead out of the root, or past an access file.
	open func(context.Context) (io.ReadCloser, error)
}

// IsDocument reports whether the item is one to index, unless it is an access file or a metadata sheet.
func (i *Item) IsDocument() bool { return i.open != nil && extract.Supported(i.Path) }

// Declares reports whether the item is an access file or a metadata sheet.
func (i *Item) Declares() bool { return i.Fields == nil && declares(i.Path) }

func declares(file string) bool { return declare.IsAccessFile(file) || declare.IsSheet(file) }

// Read returns the item's content. Past the limit on a file, the error is a filelimit.ErrLimit.
func (i *Item) Read(ctx context.Context) ([]byte, error) {
	if i.open == nil {
		return nil, errors.New("it is a link, and links are not followed: put the file itself there")
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	reader, err := i.open(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return readAll(reader)
}

const readTimeout = 5 * time.Minute

func readAll(reader io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, filelimit.Bytes+1))
	if len(data) > filelimit.Bytes {
		return nil, filelimit.ErrBytes
	}
	return data, err
}

// sized gives an item a way to be read, unless its size already rules that out.
func (i Item) sized(size int64, open func(context.Context) (io.ReadCloser, error)) Item {
	if i.open = open; size > filelimit.Bytes {
		i.open = func(context.Context) (io.ReadCloser, error) { return nil, filelimit.ErrBytes }
	}
	return i
}

// Options are what a source needs of the server.
type Options struct {
	// Data is the server's own folder, which is never listed, as it tells of every tenant.
	Data string
	// Scratch is a folder that the source may make and fill. Close removes it.
	Scratch string
	// Changed, if set, is called when a source that can tell has changed since a List, with the path at or beneath
	// which it did, or "" if that is not known.
	Changed func(path string)
}

// Open checks a source's record, and touches nothing until List. No error repeats a secret.
func Open(config *ambitv1.Source, options Options) (s Source, err error) {
	skip := exclusions(config.Exclude)
	for _, pattern := range skip {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("exclude: %q is not a valid pattern", pattern)
		}
	}
	switch kind := config.Kind.(type) {
	case *ambitv1.Source_Folder:
		s, err = openFolder(kind.Folder, skip, options)
	case *ambitv1.Source_S3:
		s, err = openBucket(kind.S3)
	case *ambitv1.Source_Git:
		s, err = openRepository(kind.Git, options.Scratch)
	case *ambitv1.Source_Web:
		s, err = openSite(kind.Web, skip)
	case *ambitv1.Source_Sql:
		s, err = openQuery(kind.Sql)
	default:
		return nil, errors.New("give one of folder, s3, git, web and sql")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Kind(config), err)
	}
	return filtered{s, skip}, nil
}

// Kind returns "folder", "s3", "git", "web" or "sql".
func Kind(config *ambitv1.Source) string {
	message := config.ProtoReflect()
	return message.WhichOneof(message.Descriptor().Oneofs().Get(0)).TextName()
}

// filtered leaves out what is excluded or hidden.
type filtered struct {
	Source
	skip exclusions
}

func (f filtered) List(ctx context.Context) ([]Item, error) {
	return f.sift(f.Source.List(ctx))
}

// ListPart lists the part of a source that tells of its changes: the files that are wanted, in folders that are, and
// those folders' access files and sheets. It fails if it may not have told of every change.
func ListPart(ctx context.Context, s Source, wanted func(path string) bool) ([]Item, error) {
	f := s.(filtered)
	return f.sift(f.Source.(*folder).list(ctx, wanted))
}

func (f filtered) sift(items []Item, err error) ([]Item, error) {
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item Item) bool { return f.skip.file(item.Path) }), nil
}

type exclusions []string

// systemFolders are made by operating systems and archivers, and hold deleted or unreadable files.
var systemFolders = []string{"lost+found", "$RECYCLE.BIN", "System Volume Information", "__MACOSX", "@eaDir", "#recycle"}

func (e exclusions) match(name string) bool {
	name = norm.NFC.String(name)
	return slices.ContainsFunc(e, func(pattern string) bool {
		pattern = norm.NFC.String(pattern)
		whole, _ := path.Match(strings.Trim(pattern, "/"), name)
		base, _ := path.Match(strings.TrimSuffix(pattern, "/"), path.Base(name))
		return whole || base
	})
}

// folder reports whether a folder, by its own name, is passed over.
func (e exclusions) folder(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, ".") || slices.Contains(systemFolders, base) || e.match(name)
}

// file reports whether a file is passed over. An access file or a sheet goes only with its folder.
func (e exclusions) file(name string) bool {
	for end := range len(name) {
		if name[end] == '/' && e.folder(name[:end]) {
			return true
		}
	}
	return (strings.HasPrefix(path.Base(name), ".") || e.match(name)) && !declares(name)
}

// folderPrefix returns what the paths in a folder within a source start with. The folder may be "".
func folderPrefix(folder string) string {
	return strings.TrimPrefix(strings.Trim(folder, "/")+"/", "/")
}

func inMemory(data []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }
