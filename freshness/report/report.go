// Package report says how fresh a tenant's knowledge is. It tells of paths and dates, and never of text.
package report

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/freshness/follow"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const (
	defaultDays, maxDays = 30, 3650
	maxListed            = 100
)

// Service implements the FreshnessService.
type Service struct {
	ambitv1.UnimplementedFreshnessServiceServer
	Sources *follow.Follower
}

// survey is one report in the making.
type survey struct {
	*ambitv1.FreshnessReport
	settings     *ambitv1.Tenant
	zone         *time.Location
	now, horizon int64
	classes      map[string]*ambitv1.ClassFreshness
	overdue      []dated
	upcoming     []dated
	// pushed takes the counts of the documents that have no source.
	pushed ambitv1.SourceFreshness
}

type dated struct {
	doc     *state.Doc
	version *storev1.Version
	event   string
	section string
	at      int64
}

// GetFreshness returns the report.
func (s Service) GetFreshness(ctx context.Context, request *ambitv1.GetFreshnessRequest) (*ambitv1.FreshnessReport, error) {
	if request.Days < 0 || request.Days > maxDays {
		return nil, fault.Invalid("days must be from 1 to %d", maxDays)
	}
	caller := auth.From(ctx)
	standings, err := s.Sources.Standings(ctx, caller)
	if err != nil {
		return nil, err
	}
	v := &survey{FreshnessReport: &ambitv1.FreshnessReport{}, classes: map[string]*ambitv1.ClassFreshness{}}
	var docs iter.Seq2[string, *state.Doc]
	caller.Tenant.Read(func(s *state.State, now int64) {
		v.settings, v.zone, v.now, docs = s.Settings(), s.Zone, now, s.List(caller.Agent.Read, acl.Root, "")
		v.Directory = v.directory(s.Usage().GetDirectoryAt())
	})
	v.At, v.horizon = v.format(v.now), v.now+int64(cmp.Or(request.Days, defaultDays))*(24*time.Hour).Microseconds()
	for _, class := range v.settings.GetClasses() {
		v.class(class.Id)
	}
	for _, standing := range standings {
		v.addSource(standing)
	}
	for _, doc := range docs {
		v.addDocument(doc)
	}
	for _, id := range slices.Sorted(maps.Keys(v.classes)) {
		row := v.classes[id]
		row.Lag = follow.ClassLag(freshness.Class(v.settings, id), slices.DeleteFunc(slices.Clone(standings), func(s follow.Standing) bool {
			return !slices.Contains(row.Sources, s.Source.Id)
		}), v.now)
		v.Classes = append(v.Classes, row)
	}
	v.Overdue, v.Upcoming = v.list(v.overdue), v.list(v.upcoming)
	slices.SortStableFunc(v.Failures, func(a, b *ambitv1.Failure) int { return strings.Compare(a.Path, b.Path) })
	v.Failures = v.Failures[:min(len(v.Failures), maxListed)]
	return v.FreshnessReport, nil
}

// format writes a time, or for 0 nothing.
func (v *survey) format(at int64) string {
	if at == 0 {
		return ""
	}
	return freshness.Format(at, v.zone)
}

func (v *survey) directory(last int64) *ambitv1.DirectoryFreshness {
	target := freshness.Target(v.settings.GetDirectoryLagTarget())
	row := &ambitv1.DirectoryFreshness{
		LastSync: v.format(last), TargetSeconds: target.Seconds(), PastTarget: freshness.Past(target, last, v.now),
	}
	if last != 0 {
		row.BehindSeconds = (time.Duration(v.now-last) * time.Microsecond).Seconds()
	}
	return row
}

func (v *survey) class(id string) *ambitv1.ClassFreshness {
	if v.classes[id] == nil {
		class := freshness.Class(v.settings, id)
		v.classes[id] = &ambitv1.ClassFreshness{
			Id: id, Owner: class.GetOwner(), Live: class.GetLive(), ReviewDays: freshness.ReviewDays(v.settings, id),
		}
	}
	return v.classes[id]
}

func (v *survey) addSource(s follow.Standing) {
	last := s.Sync.GetLast()
	v.Sources = append(v.Sources, &ambitv1.SourceFreshness{
		Id: s.Source.Id, Kind: source.Kind(s.Source), Mount: s.Source.Mount, Lag: s.Lag(nil, v.now),
		LastGoodScan: v.format(s.Sync.GetGoodAt()), BehindSeconds: s.Behind(v.now), LastScan: last,
		Failures: last.GetFailed(), History: s.Lags.GetHistory(),
	})
	v.Failures = append(v.Failures, last.GetFailures()...)
	if last.GetError() != "" {
		v.Failures = append(v.Failures, &ambitv1.Failure{Path: s.Source.Mount, Error: last.Error})
	}
}

func (v *survey) addDocument(doc *state.Doc) {
	class, from := v.class(freshness.Latest(doc.Document).GetClass()), &v.pushed
	for _, row := range v.Sources {
		if acl.Within(doc.Path, row.Mount) {
			if from = row; !slices.Contains(class.Sources, row.Id) {
				class.Sources = append(class.Sources, row.Id)
			}
		}
	}
	count := func(n int, ofClass, ofSource *int32) { *ofClass, *ofSource = *ofClass+int32(n), *ofSource+int32(n) }
	count(1, &class.Documents, &from.Documents)
	if doc.DeletionHeld {
		count(1, &class.HeldDeletions, &from.HeldDeletions)
	}
	if problem := ingest.Problem(doc); problem != "" {
		// A source's last scan has listed its own.
		if class.Failures++; from.LastScan.GetOutcome() == "" || from.LastScan.Error != "" {
			from.Failures, v.Failures = from.Failures+1, append(v.Failures, &ambitv1.Failure{Path: doc.Path, Error: problem})
		}
	}
	if current := doc.Current(v.now); current != nil && current.Problem == "" && v.now > freshness.ReviewDue(v.settings, current) {
		v.overdue = append(v.overdue, dated{doc, current, "review_due", "", freshness.ReviewDue(v.settings, current)})
		count(1, &class.Overdue, &from.Overdue)
	}
	before := len(v.upcoming)
	v.addUpcoming(doc)
	count(len(v.upcoming)-before, &class.Upcoming, &from.Upcoming)
}

// addUpcoming leaves out the end of a version that the next one follows at once.
func (v *survey) addUpcoming(doc *state.Doc) {
	add := func(version *storev1.Version, event, section string, at int64) {
		if v.now < at && at <= v.horizon {
			v.upcoming = append(v.upcoming, dated{doc, version, event, section, at})
		}
	}
	for i, version := range doc.Versions {
		window := doc.Windows[i]
		if window.Empty() {
			continue
		}
		add(version, "takes_effect", "", window.From)
		if doc.Current(window.Until) == nil {
			add(version, "expires", "", window.Until)
		}
		for _, section := range version.Sections {
			if section.To != nil && window.Holds(*section.To) {
				add(version, "expires", section.Heading, *section.To)
			}
		}
	}
}

func (v *survey) list(all []dated) (rows []*ambitv1.DatedDocument) {
	slices.SortStableFunc(all, func(a, b dated) int { return cmp.Compare(a.at, b.at) })
	for _, d := range all[:min(len(all), maxListed)] {
		row := &ambitv1.DatedDocument{
			Path: d.doc.Path, Version: d.version.Label, Event: d.event, At: v.format(d.at), Section: d.section,
			Class: d.version.Class, Owner: freshness.Class(v.settings, d.version.Class).GetOwner(),
		}
		if d.event == "expires" {
			row.At = freshness.FormatEnd(d.at, v.zone)
		}
		rows = append(rows, row)
	}
	return rows
}
