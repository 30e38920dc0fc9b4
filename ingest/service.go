package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/audit"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/memory"
	"github.com/ambit-rag/ambit/internal/models"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// MaxEvents is how many events one batch may have.
const MaxEvents = 10_000

// Service implements the IngestService.
type Service struct {
	ambitv1.UnimplementedIngestServiceServer
	Writer  Writer
	Indexes *indexer.Indexer
	Models  *models.Holder
	Audit   *audit.Log
}

func originOf(caller *auth.Caller) Origin {
	return Origin{Actor: caller.Actor(), Rules: caller.Agent.Write}
}

// PushEvents applies one batch.
func (s *Service) PushEvents(ctx context.Context, request *ambitv1.PushEventsRequest) (*ambitv1.PushEventsResponse, error) {
	if len(request.Events) > MaxEvents {
		return nil, fault.Invalid("a batch may have at most %d events: send several", MaxEvents)
	}
	release, admitted := memory.Admit(ctx, proto.Size(request))
	if !admitted {
		return nil, fault.New(codes.Unavailable, "the server has no memory for another large batch just now: try again, or send fewer at once")
	}
	defer release()
	caller := auth.From(ctx)
	results, err := s.Writer.Apply(ctx, caller.Tenant, originOf(caller), request.Events)
	if release(); err != nil {
		return nil, err
	}
	var outcome indexer.Outcome
	if request.Wait {
		var paths []string
		for i, result := range results {
			if result.Outcome == Refused {
				continue
			}
			if to, err := acl.CleanPath(request.Events[i].GetMove().GetTo()); err == nil {
				paths = append(paths, to)
			}
			paths = append(paths, result.Path)
		}
		outcome = s.Indexes.Wait(ctx, caller.Tenant, paths)
	}
	return &ambitv1.PushEventsResponse{Results: results, Degraded: outcome.Degraded, Pending: outcome.Pending}, nil
}

// StreamEvents applies one batch after another. The stream's context holds the caller as of its last message.
func (s *Service) StreamEvents(stream ambitv1.IngestService_StreamEventsServer) error {
	for {
		batch, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		response, err := s.PushEvents(stream.Context(), &ambitv1.PushEventsRequest{Events: batch.Events, Wait: batch.Wait})
		if err == nil {
			err = stream.Send(response)
		}
		if err != nil {
			return err
		}
	}
}

// SubmitManifest deletes what a folder should no longer hold.
func (s *Service) SubmitManifest(ctx context.Context, request *ambitv1.SubmitManifestRequest) (*ambitv1.SubmitManifestResponse, error) {
	folder, err := acl.CleanPath(request.Folder)
	if err != nil {
		return nil, fault.Invalid("folder: %v", err)
	}
	listed := make(map[string]bool, len(request.Paths))
	for _, path := range request.Paths {
		clean, err := acl.CleanPath(path)
		if err != nil {
			return nil, fault.Invalid("%v", err)
		}
		if clean == folder || !acl.Within(clean, folder) {
			return nil, fault.Invalid("%s does not lie beneath %s: list each document by its full path", path, folder)
		}
		listed[clean] = true
	}
	caller, response := auth.From(ctx), &ambitv1.SubmitManifestResponse{}
	origin := originOf(caller)
	err = caller.Tenant.Update(ctx, func(tx *state.Tx) error {
		if err := cmp.Or(closed(origin, folder), origin.owns(tx, folder)); err != nil {
			return fault.Denied("%v", err)
		}
		response.Deleted, response.Held = Reconcile(tx, origin, folder, listed, request.Approve)
		for path := range listed {
			if tx.Node(path).GetDocument() == nil || !origin.reaches(tx.Tree, path) {
				response.Missing = append(response.Missing, path)
			}
		}
		return nil
	})
	slices.Sort(response.Missing)
	return response, err
}

func closed(origin Origin, folder string) error {
	if origin.Rules.Folder(folder).Closed() {
		return outOfBounds(folder)
	}
	return nil
}
