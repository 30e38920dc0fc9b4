package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/ingest/declare"
	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/internal/filelimit"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// localFolder is a folder on disk, as the documents and access lists that it stands for. Its keys are paths in the tenant.
type localFolder struct {
	// paths are those of files, in the order of the walk.
	paths  []string
	files  map[string]string
	access map[string]*ambitv1.Access
	// rows are what the metadata sheets say.
	rows     map[string]*ambitv1.Upsert
	skipped  []string
	problems []problem
}

type problem struct {
	Path  string `json:"path"`
	Error string `json:"error"`
}

// readFolder fails where going on could publish a file more widely than was declared, or take it for deleted.
func readFolder(dir, mount string) (*localFolder, error) {
	if err := nothingDeclaredAbove(dir); err != nil {
		return nil, err
	}
	f := &localFolder{files: map[string]string{}, access: map[string]*ambitv1.Access{}, rows: map[string]*ambitv1.Upsert{}}
	var sheets [][2]string
	err := filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == dir {
			return err
		}
		relative, _ := filepath.Rel(dir, file)
		target, badName := acl.CleanPath(path.Join(mount, filepath.ToSlash(relative)))
		switch name := entry.Name(); {
		case entry.IsDir() && (strings.HasPrefix(name, ".") || name == defaultData):
			return fs.SkipDir
		case entry.IsDir():
		case badName != nil && (declare.IsAccessFile(name) || declare.IsSheet(name)):
			return fmt.Errorf("%s: %w", file, badName)
		case declare.IsAccessFile(name):
			f.readAccess(file, path.Dir(target))
		case declare.IsSheet(name):
			sheets = append(sheets, [2]string{file, target})
		case !entry.Type().IsRegular() || !extract.Supported(name):
			if !strings.HasPrefix(name, ".") {
				f.skipped = append(f.skipped, relative)
			}
		case badName != nil:
			f.problems = append(f.problems, problem{relative, badName.Error()})
		case f.files[target] != "":
			return fmt.Errorf("%s and %s would both be %s: rename one", f.files[target], file, target)
		default:
			f.paths, f.files[target] = append(f.paths, target), file
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, sheet := range sheets {
		if err := f.readSheet(sheet[0], sheet[1]); err != nil {
			return nil, fmt.Errorf("%s: %w", sheet[0], err)
		}
	}
	return f, nil
}

// nothingDeclaredAbove refuses a folder that lies beneath an access file or a sheet, which would be left out.
func nothingDeclaredAbove(dir string) error {
	for above := dir; above != filepath.Dir(above); {
		above = filepath.Dir(above)
		entries, _ := os.ReadDir(above) // a folder that cannot be listed is no part of the user's tree
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && (declare.IsAccessFile(name) || declare.IsSheet(name)) {
				return fmt.Errorf("%s says who may read this folder, and would be left out: ingest %s instead", filepath.Join(above, name), above)
			}
		}
	}
	return nil
}

// readAccess hides a folder whose access file cannot be understood.
func (f *localFolder) readAccess(file, folder string) {
	var access *ambitv1.Access
	data, err := readBounded(file)
	if err == nil {
		access, err = declare.AccessFile(data)
	}
	if f.access[folder] != nil {
		err = errors.New("the folder has another access file: keep one")
	}
	if err != nil {
		access = declare.Hidden()
		f.problems = append(f.problems, problem{file, fmt.Sprintf("%v (%s is hidden from everyone until this is mended)", err, folder)})
	}
	f.access[folder] = access
}

func (f *localFolder) readSheet(file, target string) error {
	data, err := readBounded(file)
	if err != nil {
		return err
	}
	rows, err := declare.Sheet(target, data)
	for _, row := range rows {
		switch {
		case f.rows[row.Path] != nil:
			return fmt.Errorf("row %d: another sheet also describes %s: keep one row", row.Number, row.Path)
		case f.files[row.Path] == "":
			hint, meant := "correct or remove the row", declare.Resembling([]*declare.Row{row})
			if i := slices.IndexFunc(f.paths, func(file string) bool { return len(meant(file)) > 0 }); i >= 0 {
				hint = "did you mean " + f.paths[i] + "?"
			}
			return fmt.Errorf("row %d: there is no file for %s: %s", row.Number, row.Path, hint)
		}
		f.rows[row.Path] = row.Fields
	}
	return err
}

// readBounded stops one byte past the limit, which is enough for a reader to refuse the file.
func readBounded(file string) ([]byte, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(io.LimitReader(in, filelimit.Bytes+1))
}

// upsert reads a file. Its hash also covers its row in a sheet, so that a change to either is pushed.
func (f *localFolder) upsert(target string) (*ambitv1.Upsert, error) {
	content, err := readBounded(f.files[target])
	if err != nil {
		return nil, err
	}
	u, hash := &ambitv1.Upsert{}, ingest.Hash(content)
	if row := f.rows[target]; row != nil {
		stated, err := proto.MarshalOptions{Deterministic: true}.Marshal(row)
		if err != nil {
			return nil, err
		}
		u, hash = proto.CloneOf(row), hash+"+"+ingest.Hash(stated)
	}
	u.Path, u.Content, u.Hash = target, content, hash
	return u, nil
}
