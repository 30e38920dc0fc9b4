package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	gitclient "github.com/go-git/go-git/v5/plumbing/transport/client"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/filesystem"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func init() {
	client := githttp.NewClient(confined(nil))
	gitclient.InstallProtocol("http", client)
	gitclient.InstallProtocol("https", client)
}

// maxCommits bounds the history that is searched for the dates of files. Those that are older get the oldest date seen.
const maxCommits = 5000

// repository reads the committed files of one branch. It checks nothing out and runs no program.
type repository struct {
	*ambitv1.GitSource
	scratch string
	cloned  bool
	reading sync.Mutex // the library's storage is for one goroutine

	// dates say when each file was last committed, as of the commit dated.
	dated plumbing.Hash
	dates map[string]time.Time
}

func openRepository(config *ambitv1.GitSource, scratch string) (_ Source, err error) {
	if !filepath.IsAbs(config.GetUrl()) {
		_, err = parseURL("url, unless it is an absolute path,", config.GetUrl())
	}
	if config.GetBranch() != "" && plumbing.NewBranchReferenceName(config.Branch).Validate() != nil {
		err = fmt.Errorf("%q cannot be the name of a branch", config.Branch)
	}
	return &repository{GitSource: config, scratch: scratch}, errors.Join(err, CheckSecret("password", config.GetPassword()))
}

func (r *repository) Close() error {
	if !r.cloned {
		return nil
	}
	return os.RemoveAll(r.scratch)
}

// head returns the branch's last commit.
func (r *repository) head(ctx context.Context) (_ *object.Commit, err error) {
	name := plumbing.HEAD
	if r.Branch != "" {
		name = plumbing.NewBranchReferenceName(r.Branch)
	}
	var repo *git.Repository
	if filepath.IsAbs(r.Url) {
		repo, err = git.PlainOpenWithOptions(r.Url, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	} else {
		const fetched = "refs/heads/fetched"
		repo, err = r.fetch(ctx, gitconfig.RefSpec("+"+name+":"+fetched))
		name = fetched
	}
	if err != nil {
		return nil, err
	}
	reference, err := repo.Reference(name, true)
	if err != nil {
		return nil, fmt.Errorf("branch %s: %w", cmp.Or(r.Branch, "HEAD"), err)
	}
	return repo.CommitObject(reference.Hash())
}

func (r *repository) fetch(ctx context.Context, spec gitconfig.RefSpec) (*git.Repository, error) {
	options := &git.FetchOptions{RefSpecs: []gitconfig.RefSpec{spec}, Tags: git.NoTags}
	password, err := Secret(r.Password)
	if err != nil {
		return nil, err
	}
	login := &githttp.BasicAuth{Username: cmp.Or(r.Username, "git"), Password: password}
	if password != "" {
		options.Auth = login
	}
	if !r.cloned {
		if err := errors.Join(os.RemoveAll(r.scratch), os.MkdirAll(r.scratch, 0o700)); err != nil {
			return nil, err
		}
		r.cloned = true
	}
	storage := filesystem.NewStorageWithOptions(osfs.New(r.scratch), cache.NewObjectLRU(32*cache.MiByte),
		filesystem.Options{LargeObjectThreshold: 1 << 20})
	remote := git.NewRemote(storage, &gitconfig.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{r.Url}})
	if err := remote.FetchContext(ctx, options); err != nil && !errors.Is(err, git.NoErrAlreadyUpToDate) {
		// The error quotes the server's page, which could repeat the request.
		return nil, redact(err, password, base64.StdEncoding.EncodeToString([]byte(login.Username+":"+password)))
	}
	return &git.Repository{Storer: storage}, nil
}

func (r *repository) List(ctx context.Context) (items []Item, err error) {
	commit, err := r.head(ctx)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", r.Url, err)
	}
	tree, err := commit.Tree()
	if err != nil {
		return nil, err
	}
	if folder := strings.Trim(r.Folder, "/"); folder != "" {
		if tree, err = tree.Tree(folder); err != nil {
			return nil, fmt.Errorf("folder %s: %w", folder, err)
		}
	}
	if err := r.walk(tree, "", &items); err != nil {
		return nil, err
	}
	oldest := r.date(ctx, commit)
	for i := range items {
		items[i].ModifiedAt = cmp.Or(r.dates[folderPrefix(r.Folder)+items[i].Path], oldest)
		items[i].ChangedAt = items[i].ModifiedAt
	}
	return items, ctx.Err()
}

// walk is not the library's own, which takes a tree that it cannot read for the end of the listing.
func (r *repository) walk(tree *object.Tree, prefix string, items *[]Item) error {
	if len(*items)+len(tree.Entries) > maxItems {
		return errTooMany
	}
	for _, entry := range tree.Entries {
		item := Item{Path: prefix + entry.Name, Stamp: entry.Hash.String()}
		if entry.Mode == filemode.Dir {
			sub, err := tree.Tree(entry.Name)
			if err == nil {
				err = r.walk(sub, item.Path+"/", items)
			}
			if err != nil {
				return err
			}
			continue
		}
		if entry.Mode.IsFile() && entry.Mode != filemode.Symlink {
			item.open = func(context.Context) (io.ReadCloser, error) { return r.read(tree, &entry) }
		}
		*items = append(*items, item)
	}
	return nil
}

func (r *repository) read(tree *object.Tree, entry *object.TreeEntry) (io.ReadCloser, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	file, err := tree.TreeEntryFile(entry)
	if err != nil {
		return nil, err
	}
	blob := Item{}.sized(file.Size, func(context.Context) (io.ReadCloser, error) { return file.Reader() })
	data, err := blob.Read(context.Background())
	return inMemory(data), err
}

// date brings the dates up to a commit, and returns that of the oldest commit that it saw.
func (r *repository) date(ctx context.Context, head *object.Commit) (oldest time.Time) {
	found, commit := map[string]time.Time{}, head
	for range maxCommits {
		if oldest = commit.Committer.When; commit.Hash == r.dated {
			for name, at := range r.dates {
				found[name] = cmp.Or(found[name], at)
			}
			oldest = r.dates[""]
			break
		}
		parent, changes, err := changesOf(ctx, commit)
		if err != nil { // the first commit, or the end of a shallow history
			break
		}
		for _, change := range changes {
			found[change.To.Name] = cmp.Or(found[change.To.Name], oldest)
		}
		commit = parent
	}
	if found[""] = oldest; ctx.Err() == nil {
		r.dated, r.dates = head.Hash, found
	}
	return oldest
}

func changesOf(ctx context.Context, commit *object.Commit) (*object.Commit, object.Changes, error) {
	parent, err := commit.Parent(0)
	if err != nil {
		return nil, nil, err
	}
	before, badBefore := parent.Tree()
	after, badAfter := commit.Tree()
	if err := cmp.Or(badBefore, badAfter); err != nil {
		return nil, nil, err
	}
	changes, err := object.DiffTreeContext(ctx, before, after)
	return parent, changes, err
}
