package report

import (
	"cmp"
	"context"
	"iter"
	"math/big"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const maxDuplicates = 1000

// audience knows who may read what.
type audience struct {
	settings *ambitv1.Tenant
	users    []string
	readers  []filter.Expr
	// byRights holds the users who may read the parts that have the same rights.
	byRights map[string]*big.Int
}

// ListDuplicates compares every document in force with the others.
func (Service) ListDuplicates(ctx context.Context, request *ambitv1.ListDuplicatesRequest) (*ambitv1.ListDuplicatesResponse, error) {
	folder, err := acl.CleanPath(cmp.Or(request.Folder, acl.Root))
	if err != nil {
		return nil, fault.Invalid("folder: %v", err)
	}
	least := cmp.Or(request.MinSimilarity, 0.5)
	if !(least >= 0.3 && least <= 1) {
		return nil, fault.Invalid("min_similarity must be from 0.3 to 1")
	}
	caller, people := auth.From(ctx), audience{byRights: map[string]*big.Int{}}
	var docs iter.Seq2[string, *state.Doc]
	var now int64
	caller.Tenant.Read(func(s *state.State, present int64) {
		docs, now, people.settings = s.List(caller.Agent.Read, folder, ""), present, s.Settings()
		for id, user := range s.Users.All() {
			if !user.Disabled {
				people.users, people.readers = append(people.users, id), append(people.readers, s.Principal(acl.Admin, user).Reader(s.Layers()))
			}
		}
	})
	var parts []*state.Part
	for path, doc := range docs {
		if part := mainPart(doc, now); part != nil && (!part.Version.Structured || caller.Agent.Read.Document(path).Whole()) {
			parts = append(parts, part)
		}
	}
	sketches, err := sketchAll(ctx, caller.Tenant, parts)
	if err != nil {
		return nil, err
	}
	pairs, response := alike(sketches, least), &ambitv1.ListDuplicatesResponse{}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.similarity, a.similarity) })
	for _, p := range pairs {
		if len(response.Duplicates) == maxDuplicates || ctx.Err() != nil {
			break
		}
		older, newer := parts[p.a], parts[p.b]
		if older.Version.UpdatedAt > newer.Version.UpdatedAt {
			older, newer = newer, older
		}
		if reader := people.common(older, newer); reader != "" {
			response.Duplicates = append(response.Duplicates, &ambitv1.Duplicate{
				Older: older.Doc.Path, Newer: newer.Doc.Path, Similarity: p.similarity, Reader: reader,
			})
		}
	}
	return response, ctx.Err()
}

// mainPart returns the main text of the version in force, or nil.
func mainPart(doc *state.Doc, now int64) *state.Part {
	current := doc.Current(now)
	for _, entry := range doc.Entries {
		for _, part := range entry.Parts {
			if part.Version == current && part.Section == 0 && part.View == nil {
				return part
			}
		}
	}
	return nil
}

func sketchAll(ctx context.Context, tenant *state.Tenant, parts []*state.Part) ([]sketch, error) {
	const atOnce = 16
	sketches := make([]sketch, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	// Half of the cores are left to searches.
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)/2))
	for first := 0; first < len(parts); first += atOnce {
		group.Go(func() error {
			var ids []uint64
			for _, part := range parts[first:min(first+atOnce, len(parts))] {
				ids = append(ids, part.Version.Id)
			}
			contents, err := tenant.Contents(ctx, ids...)
			for i, id := range ids {
				sketches[first+i] = sketchOf(contents[id])
			}
			return err
		})
	}
	return sketches, group.Wait()
}

// common returns a user who may read both parts, or "". Variants for different regions or business lines are meant to
// be alike, even though some people see all of them.
func (p *audience) common(a, b *state.Part) string {
	ours, theirs := a.Doc.Resolved, b.Doc.Resolved
	if apart(ours.Regions, theirs.Regions, p.settings.SharedRegions) ||
		apart(ours.BusinessLines, theirs.BusinessLines, p.settings.SharedBusinessLines) {
		return ""
	}
	if both := new(big.Int).And(p.of(a), p.of(b)); both.Sign() != 0 {
		return p.users[both.TrailingZeroBits()]
	}
	return ""
}

func apart(a, b, shared []string) bool {
	meets := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(value string) bool { return slices.Contains(b, value) })
	}
	return len(a) > 0 && len(b) > 0 && !meets(a, b) && !meets(a, shared) && !meets(b, shared)
}

func (p *audience) of(part *state.Part) *big.Int {
	rights, _ := proto.Marshal(part.Doc.Resolved)
	key := part.Doc.Parent + "\x00" + string(rights)
	if p.byRights[key] == nil {
		users := new(big.Int)
		for i := range p.readers {
			if p.readers[i].Match(&part.Labels) {
				users.SetBit(users, i, 1)
			}
		}
		p.byRights[key] = users
	}
	return p.byRights[key]
}
