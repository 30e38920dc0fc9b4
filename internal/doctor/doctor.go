// Package doctor checks what a replica depends on, and whether each index holds what the catalog says.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/embed"
	"github.com/ambit-rag/ambit/internal/models"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// The outcomes of a finding.
const (
	OK       = "ok"
	Warning  = "warning"
	Repaired = "repaired"
	Failed   = "failed"
)

const (
	// answerTime is what each dependency gets.
	answerTime = 15 * time.Second
	// repairTime is how long one tenant's repair is waited for. It goes on afterwards.
	repairTime = time.Minute
)

// Service implements the DoctorService.
type Service struct {
	ambitv1.UnimplementedDoctorServiceServer
	Store   *state.Store
	Backend index.Backend
	Indexes *indexer.Indexer
	Models  *models.Holder
	// Reranker is nil unless the server has one.
	Reranker embed.Reranker
}

// Diagnose reports what fails as a finding, and not as an error.
func (s *Service) Diagnose(ctx context.Context, request *ambitv1.DiagnoseRequest) (*ambitv1.Diagnosis, error) {
	d := &ambitv1.Diagnosis{Healthy: true}
	report := func(subject, outcome, detail string) {
		d.Findings = append(d.Findings, &ambitv1.Finding{Subject: subject, Outcome: outcome, Detail: detail})
		d.Healthy = d.Healthy && outcome != Failed
	}
	works := func(subject, detail string, try func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		if err := try(ctx); err != nil {
			report(subject, Failed, err.Error())
			return false
		}
		report(subject, OK, detail)
		return true
	}
	catalog := works("catalog", map[bool]string{false: "SQLite", true: "PostgreSQL"}[s.Store.Catalog.Shared()], s.Store.Catalog.Check)
	backend := works("index", map[bool]string{false: "embedded", true: "Qdrant"}[s.Backend.Shared()], s.Backend.Ping)
	works("embedder", s.Models.Name(), s.Models.Check)
	if s.Reranker != nil {
		works("reranker", "answers", func(ctx context.Context) error {
			_, err := s.Reranker.Rerank(ctx, "refunds", []string{embed.SignatureText})
			return err
		})
	}
	if !catalog || !backend {
		return d, nil
	}
	if err := errors.Join(s.Store.Catalog.Inspect(ctx), s.Store.Refresh(ctx)); err != nil {
		report("catalog", Failed, err.Error())
	}
	for _, tenant := range s.Store.Tenants() {
		outcome, detail := s.examine(ctx, tenant, request.Repair)
		report("tenant "+tenant.ID, outcome, detail)
	}
	if err := s.leftovers(ctx, request, func(outcome, detail string) { report("leftovers", outcome, detail) }); err != nil {
		report("leftovers", Failed, err.Error())
	}
	return d, nil
}

func (s *Service) examine(ctx context.Context, tenant *state.Tenant, repair bool) (outcome, detail string) {
	found, err := s.Indexes.Verify(ctx, tenant, repair)
	if err != nil {
		return Failed, err.Error()
	}
	if found.Faults() == 0 {
		return s.pending(tenant, found.Chunks)
	}
	detail = fmt.Sprintf("index entries: %d missing, %d surplus, %d wrong", found.Missing, found.Surplus, found.Wrong)
	if !repair {
		return Failed, detail + "; `ambit doctor --repair` rewrites them"
	}
	brief, cancel := context.WithTimeout(ctx, repairTime)
	defer cancel()
	if s.Indexes.Written(brief, tenant) != nil {
		return Warning, detail + "; they are still being rewritten"
	}
	return Repaired, detail
}

func (s *Service) pending(tenant *state.Tenant, chunks int) (outcome, detail string) {
	outcome, detail = OK, fmt.Sprintf("%d chunks, as the catalog says", chunks)
	all := s.Indexes.Backlogs()
	i := slices.IndexFunc(all, func(b indexer.Backlog) bool { return b.Tenant == tenant.ID })
	if i < 0 {
		return outcome, detail
	}
	b := all[i]
	if b.Rebuilding {
		detail += "; rebuilding"
	}
	if b.Text+b.Vectors > 0 {
		outcome, detail = Warning, detail+fmt.Sprintf("; %d entries wait to be written, %d for vectors", b.Text, b.Vectors)
	}
	if b.Failing > 0 {
		outcome, detail = Failed, detail+fmt.Sprintf("; %d keep failing, and `ambit status` says why", b.Failing)
	}
	return outcome, detail
}

func (s *Service) leftovers(ctx context.Context, request *ambitv1.DiagnoseRequest, report func(outcome, detail string)) error {
	deleted, foreign, err := s.Indexes.Strays(ctx)
	for _, kind := range []struct {
		names        []string
		erase        bool
		what, advice string
	}{
		{deleted, request.Repair, "indexes of deleted tenants", "they are erased within a minute"},
		{foreign, request.EraseForeign, "indexes of another catalog",
			"if that is out of use, as after a restore, `ambit doctor --erase-foreign` erases them"},
	} {
		detail := kind.what + ": " + strings.Join(kind.names, ", ")
		switch {
		case len(kind.names) == 0:
		case !kind.erase:
			report(Warning, detail+"; "+kind.advice)
		default:
			if err := s.Indexes.Erase(ctx, kind.names); err != nil {
				return err
			}
			report(Repaired, "erased the "+detail)
		}
	}
	return err
}
