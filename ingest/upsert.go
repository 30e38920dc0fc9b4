package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest/chunk"
	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/internal/memory"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// upsert is a prepared Upsert.
type upsert struct {
	*Change
	push       freshness.Push
	hash       string
	content    []byte
	dimensions int
}

func (w Writer) prepareUpsert(ctx context.Context, c *Change, given *ambitv1.Upsert, zone *time.Location) (err error) {
	u := &upsert{Change: c, hash: given.Hash}
	if min(len(given.Text), 1)+min(len(given.Content), 1)+min(len(given.Chunks), 1) > 1 {
		return errors.New("give only one of text, content and chunks")
	}
	if size := len(given.Text) + len(given.Content); size > 0 {
		release, err := memory.Reserve(ctx, extract.Weight(c.Path, size, given.Text != ""))
		if err != nil {
			return err
		}
		defer release()
	}
	if u.hash == "" && len(given.Chunks) == 0 {
		u.hash = Hash(append(given.Content[:len(given.Content):len(given.Content)], given.Text...))
	}
	if err = u.describe(given, zone); err != nil {
		return err
	}
	if u.dimensions, err = w.checkChunks(given.Chunks); err != nil {
		return err
	}
	event, title, err := u.readFrontMatter(given, zone)
	switch {
	case err != nil && c.origin.Source != "":
		return u.withhold(err)
	case err != nil:
		return u.finish(nil, err)
	}
	v := u.push.Version
	content, file, err := read(ctx, c.Path, event)
	v.Warnings, title = file.Warnings, cmp.Or(title, file.Title)
	if c.origin.Source != "" {
		title = cmp.Or(title, firstHeading(content))
	}
	// A heading or a first slide that only some may read must not become the title that all do.
	paged := len(v.Sections) > 0 && len(content.Pages) > 0 && content.Pages[0].Locator != ""
	if v.Title == "" && !paged && state.SectionOf(v.Sections, chunk.Chunk{Headings: []string{title}}) == 0 {
		v.Title = strings.ToValidUTF8(title[:min(len(title), MaxTitleBytes)], "")
	}
	if v.Title == "" && c.origin.Source != "" {
		v.Name = nameWords(c.Path)
	}
	return u.finish(content, cmp.Or(err, checkSections(v.Sections, content)))
}

// describe takes all of an event but its content, or if it fails, none of it.
func (u *upsert) describe(event *ambitv1.Upsert, zone *time.Location) error {
	push, err := describe(u.Path, event, zone)
	if err != nil {
		return err
	}
	parent := event.Parent
	if parent != "" {
		if parent, err = acl.CleanPath(parent); err != nil {
			return fmt.Errorf("parent: %w", err)
		}
	}
	push.Version.Class = cmp.Or(push.Version.Class, u.origin.Class)
	u.push, u.Parent = push, parent
	return nil
}

// finish gives the version its content or, in place of that, the reason that it cannot be served.
func (u *upsert) finish(content *storev1.Content, problem error) (err error) {
	v := u.push.Version
	if problem != nil {
		content, v.Problem, u.problem = &storev1.Content{}, problem.Error(), problem.Error()
	}
	if u.content, err = proto.Marshal(content); err != nil {
		return err
	}
	u.size = len(u.content)
	sum := sha256.Sum256(u.content)
	v.ContentHash, v.Structured = sum[:], len(content.Data) > 0
	if u.origin.Source != "" {
		u.push.Restores, v.Rights = true, freshness.Amend(reset, v.Rights)
	}
	u.apply = u.applyTo
	return nil
}

// reset takes a document back to having no rights of its own.
var reset = &storev1.Rights{
	Access: &ambitv1.Access{Inherit: true}, Regions: []string{acl.AllValues}, BusinessLines: []string{acl.AllValues},
	Sensitive: new(false),
}

func (u *upsert) applyTo(tx *state.Tx) (changed bool, err error) {
	if err := u.origin.mayChangeDocument(tx, u.Path); err != nil {
		return false, err
	}
	node, v := edit(tx, u.Path), u.push.Version
	if err := cmp.Or(u.advance(&node.ContentSequence), u.check(tx, node)); err != nil {
		return false, err
	}
	if proto.Size(v.Rights) > 0 && u.advance(&node.AccessSequence) != nil {
		v.Rights = &storev1.Rights{}
	}
	before := proto.CloneOf(node.Document)
	if before == nil {
		// Access that arrived ahead of its document was taken for a folder's.
		node.Document, node.Folder = &storev1.Document{Id: rand.Uint64(), Rights: &storev1.Rights{Access: node.Folder}}, nil
	}
	doc := node.Document
	if u.push.Replays(doc, tx.Now) {
		return u.store(tx, node, false), nil
	}
	if u.Parent != "" || u.origin.Source != "" {
		doc.Parent = u.Parent
	}
	resolve := tx.Resolver(u.Path, doc.Parent, tx.Now)
	if before == nil && u.origin.Source == "" && resolve(freshness.Overlay(doc.Rights, v.Rights)).Access.Inherit {
		return false, errors.New(cmp.Or(u.problem, `say who may read it: give "access", or first give a folder above it one with set_access`))
	}
	if !u.push.Dated {
		v.From = tx.Now
	}
	if !u.push.Stamped {
		v.UpdatedAt = cmp.Or(u.ModifiedAt, tx.Now)
	}
	// A first version that is still pending has been the only one to say who may read the document.
	if v.Rights.Access == nil && doc.Rights.GetAccess() == nil && before != nil {
		v.Rights = freshness.Amend(state.OwnRights(before), v.Rights)
	}
	id := v.Id
	if err := u.push.Apply(doc, tx.Now, resolve); err != nil {
		return false, err
	}
	doc.Hash, doc.DeletionHeld, doc.FetchError = u.hash, false, ""
	if changed = !proto.Equal(before, doc); changed {
		tx.PutContent(id, u.content)
		// A parent and sections bear on who reads what, and what it supersedes is withdrawn.
		u.audit(tx, "upsert", u.Path, &ambitv1.Upsert{Version: v.Label, Parent: doc.Parent, Supersedes: v.Supersedes, Sections: sectionRights(v)})
		if u.dimensions != 0 && tx.Usage().GetDimensions() == 0 {
			tx.PutUsage(func(usage *storev1.Usage) { usage.Dimensions = int32(u.dimensions) })
		}
		if rights := freshness.Overlay(doc.Rights, v.Rights); before == nil || !proto.Equal(rights, freshness.Overlay(before.Rights, nil)) {
			u.audit(tx, "set_access", u.Path, rights)
		}
	}
	return u.store(tx, node, changed), nil
}

func (u *upsert) check(tx *state.Tx, node *storev1.Node) error {
	v := u.push.Version
	if v.Structured && !u.origin.Rules.Document(u.Path).Whole() {
		return outOfBounds(u.Path)
	}
	for _, target := range v.Supersedes {
		if !u.origin.reaches(tx.Tree, target) {
			return outOfBounds(target)
		}
		if err := u.origin.owns(tx, target); err != nil {
			return fmt.Errorf("supersedes: %w", err)
		}
	}
	if class := freshness.Class(tx.Settings(), v.Class); class == nil && v.Class != "" {
		return fmt.Errorf("the tenant has no class %q: add it to the tenant's classes first", v.Class)
	} else if class.GetLive() {
		return fmt.Errorf("class %q is live: its facts change too fast to index, so have the agent call a tool for them", v.Class)
	}
	if have := int(tx.Usage().GetDimensions()); u.dimensions != 0 && have != 0 && have != u.dimensions {
		return fmt.Errorf("its vectors have %d values, but this tenant's have %d", u.dimensions, have)
	}
	if u.Parent != "" {
		if err := u.origin.owns(tx, u.Parent); err != nil && u.origin.Source != "" {
			return fmt.Errorf("parent: %w", err)
		}
		parent := tx.Node(u.Parent).GetDocument()
		if parent == nil || !u.origin.Rules.Document(u.Parent).Allowed() {
			return fmt.Errorf("there is no document at %s: push the parent before its attachment", u.Parent)
		}
		if parent.Parent != "" || u.Parent == u.Path || len(tx.Attachments(u.Path)) > 0 {
			return errors.New("an attachment cannot have attachments: give both the same parent")
		}
	}
	if node.Document == nil {
		return vacant(tx.Tree, u.Path)
	}
	return nil
}

func sectionRights(v *storev1.Version) (sections []*ambitv1.Section) {
	for _, section := range v.Sections {
		sections = append(sections, &ambitv1.Section{Heading: section.Heading, Access: section.Access})
	}
	return sections
}
