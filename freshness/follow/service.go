package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// Service implements the SourceService.
type Service struct {
	ambitv1.UnimplementedSourceServiceServer
	*Follower
}

func missing(id string) error { return fault.NotFound("there is no source %q", id) }

// knows reports whether a caller may know of a source, whose scans name any path beneath its mount.
func knows(caller *auth.Caller, config *ambitv1.Source) bool {
	return config != nil && caller.Agent.Read.Folder(config.Mount).Whole()
}

// clean checks a record, and changes it into its one spelling.
func clean(id string, config *ambitv1.Source) (err error) {
	if config.Id = cmp.Or(config.Id, id); id != "" && config.Id != id {
		return fmt.Errorf("the source is %q, but its record says %q: an id never changes", id, config.Id)
	}
	if !state.ValidTenantID(config.Id) {
		return fmt.Errorf("a source's id has 1 to 48 lower-case letters, digits, - and _, unlike %q", config.Id)
	}
	if config.Mount, err = acl.CleanPath(cmp.Or(config.Mount, "/"+config.Id)); err != nil {
		return fmt.Errorf("mount: %w", err)
	}
	if config.Access, err = acl.CleanAccess(config.Access); err != nil {
		return err
	}
	_, err = source.Open(config, source.Options{})
	return errors.Join(err, source.CheckSecret("webhook_secret", config.WebhookSecret))
}

// fits checks a record against the tenant.
func fits(tx *state.Tx, config *ambitv1.Source) error {
	if _, err := freshness.ParseSchedule(tx.Settings(), tx.Zone, config); err != nil {
		return err
	}
	if class := freshness.Class(tx.Settings(), config.Class); config.Class != "" && (class == nil || class.Live) {
		return fmt.Errorf("the tenant has no class %q that can be indexed: add it to the tenant's classes first", config.Class)
	}
	if old := tx.Sources.Get(config.Id); old != nil {
		if old.Mount != config.Mount {
			return fmt.Errorf("the source is mounted at %s, and a mount never changes: delete the source and make another", old.Mount)
		}
		return nil
	}
	for _, other := range tx.Sources.All() {
		if acl.Within(config.Mount, other.Mount) || acl.Within(other.Mount, config.Mount) {
			return fmt.Errorf("%s overlaps %s, the mount of source %q", config.Mount, other.Mount, other.Id)
		}
	}
	node := tx.Node(config.Mount)
	taken := node.GetDocument() != nil || (node.GetFolder() != nil && config.Access == nil)
	for _, node := range tx.Beneath(config.Mount, "") {
		taken = taken || node.Document != nil || node.Folder != nil
	}
	if taken {
		return fmt.Errorf("%s has documents or access of its own, which the source would replace: delete it, or choose another mount", config.Mount)
	}
	return nil
}

// PutSource stores a source. Its access holds at once, and its first scan follows.
func (s Service) PutSource(ctx context.Context, request *ambitv1.PutSourceRequest) (*ambitv1.Source, error) {
	config, caller := cmp.Or(request.Source, &ambitv1.Source{}), auth.From(ctx)
	if err := clean(request.Id, config); err != nil {
		return nil, fault.Invalid("%v", err)
	}
	err := caller.Tenant.Update(ctx, func(tx *state.Tx) error {
		err := fits(tx, config)
		if err == nil {
			origin := ingest.Origin{Actor: caller.Actor(), Rules: acl.AllPaths, Source: tx.Owner(config.Mount).GetId()}
			_, err = ingest.SetFolderAccess(tx, origin, config.Mount, mountAccess(config, tx.Roots.Get(config.Id)))
		}
		if err != nil {
			return fault.Invalid("%v", err)
		}
		if tx.Sources.Put(tx, config.Id, proto.CloneOf(config)) {
			tx.Audit(caller.Actor(), "put_source", config.Id, state.Detail(config))
		}
		return nil
	})
	s.arrange(caller.Tenant, false)
	return config, err
}

// DeleteSource erases a source with its documents.
func (s Service) DeleteSource(ctx context.Context, request *ambitv1.DeleteSourceRequest) (*emptypb.Empty, error) {
	caller := auth.From(ctx)
	if err := caller.Tenant.Update(ctx, func(tx *state.Tx) error {
		config := tx.Sources.Get(request.Id)
		if !tx.Sources.Delete(tx, request.Id) {
			return missing(request.Id)
		}
		tx.Roots.Delete(tx, request.Id)
		ingest.EraseFolder(tx, ingest.Origin{Actor: caller.Actor()}, config.Mount)
		tx.Audit(caller.Actor(), "delete_source", request.Id, "")
		return nil
	}); err != nil {
		return nil, err
	}
	s.arrange(caller.Tenant, false)
	_, badSync := s.syncs(caller.Tenant).Delete(ctx, request.Id)
	_, badLags := s.lags(caller.Tenant).Delete(ctx, request.Id)
	return &emptypb.Empty{}, errors.Join(badSync, badLags)
}

// GetSource returns a source's record, which holds no secret.
func (s Service) GetSource(ctx context.Context, request *ambitv1.GetSourceRequest) (*ambitv1.Source, error) {
	r, err := s.runner(ctx, request.Id)
	if err != nil {
		return nil, err
	}
	return r.config, nil
}

// ListSources returns them in order of id.
func (Service) ListSources(ctx context.Context, _ *ambitv1.ListSourcesRequest) (*ambitv1.ListSourcesResponse, error) {
	caller, response := auth.From(ctx), &ambitv1.ListSourcesResponse{}
	caller.Tenant.Read(func(s *state.State, _ int64) {
		for _, config := range s.Sources.All() {
			if knows(caller, config) {
				response.Sources = append(response.Sources, config)
			}
		}
	})
	return response, nil
}

func (s Service) runner(ctx context.Context, id string) (*runner, error) {
	caller := auth.From(ctx)
	runners := s.arrange(caller.Tenant, false)
	if i := slices.IndexFunc(runners, func(r *runner) bool { return r.config.Id == id && knows(caller, r.config) }); i >= 0 {
		return runners[i], nil
	}
	return nil, missing(id)
}

// SyncSource scans a source now.
func (s Service) SyncSource(ctx context.Context, request *ambitv1.SyncSourceRequest) (*ambitv1.Scan, error) {
	r, err := s.runner(ctx, request.Id)
	if err != nil {
		return nil, err
	}
	if !request.Wait {
		r.notice("")
		return &ambitv1.Scan{Outcome: started}, nil
	}
	return r.await(ctx, false)
}

// ApproveDeletions scans a source, and deletes what was held and is still missing.
func (s Service) ApproveDeletions(ctx context.Context, request *ambitv1.ApproveDeletionsRequest) (*ambitv1.Scan, error) {
	r, err := s.runner(ctx, request.Id)
	if err != nil {
		return nil, err
	}
	caller := auth.From(ctx)
	if !caller.Agent.Write.Folder(r.config.Mount).Whole() {
		return nil, fault.Denied("the agent's path rules do not let it change all of %s", r.config.Mount)
	}
	if err := caller.Tenant.Update(ctx, func(tx *state.Tx) error {
		waiting := heldBeneath(tx.Tree, r.config.Mount)
		if request.Held != nil && waiting > *request.Held {
			return fault.New(codes.FailedPrecondition, "%d deletions are held by now, not %d: look at them again", waiting, *request.Held)
		}
		tx.Audit(caller.Actor(), "approve_deletions", request.Id, fmt.Sprintf(`{"held":%d}`, waiting))
		return nil
	}); err != nil {
		return nil, err
	}
	return r.await(ctx, true)
}

func heldBeneath(tree state.Tree, folder string) (count int32) {
	for _, node := range tree.Beneath(folder, "") {
		if node.Document.GetDeletionHeld() {
			count++
		}
	}
	return count
}

// await scans, and returns once all of the source is searchable, or will not be soon.
func (r *runner) await(ctx context.Context, approve bool) (*ambitv1.Scan, error) {
	s, err := r.scanNow(ctx, approve)
	if err != nil {
		return nil, err
	}
	result, outcome := proto.CloneOf(s.result), r.Indexes.Wait(ctx, r.tenant, []string{r.config.Mount})
	if result.Degraded, result.Pending = outcome.Degraded, outcome.Pending; !outcome.Pending {
		select {
		case <-s.measured:
		case <-ctx.Done():
		}
	}
	return result, nil
}
