package console

import (
	"context"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const maxSuggestions = 50

// Suggest returns the first records that hold a text.
func (s *Service) Suggest(ctx context.Context, request *ambitv1.SuggestRequest) (*ambitv1.SuggestResponse, error) {
	caller, response := auth.From(ctx), &ambitv1.SuggestResponse{}
	text := strings.ToLower(strings.TrimSpace(request.Text))
	// offer reports whether there is room for more.
	offer := func(id, name string) bool {
		if strings.Contains(strings.ToLower(id), text) || strings.Contains(strings.ToLower(name), text) {
			response.Suggestions = append(response.Suggestions, &ambitv1.Suggestion{Id: id, Name: name})
		}
		return len(response.Suggestions) < maxSuggestions
	}
	switch request.Kind {
	case "user":
		caller.Tenant.Read(func(s *state.State, _ int64) {
			for id, user := range s.Users.From("") {
				if !offer(id, user.DisplayName) {
					break
				}
			}
		})
	case "agent":
		caller.Tenant.Read(func(s *state.State, _ int64) {
			for id, record := range s.Agents.From("") {
				if agent := s.Agent(id); agent != nil && agent.Has(acl.ToolSearch) && !offer(id, record.DisplayName) {
					break
				}
			}
		})
	case "document", "held":
		pushed := func(path string) (is bool) {
			caller.Tenant.Read(func(s *state.State, _ int64) { is = s.Owner(path) == nil })
			return is
		}
		titles := caller.Agent.Has(acl.ToolManage)
		for path, doc := range caller.Tenant.List(caller.Agent.Read, acl.Root) {
			if request.Kind == "held" && (!doc.DeletionHeld || !pushed(path)) {
				continue
			}
			title := ""
			if titles {
				title = doc.Title(freshness.Latest(doc.Document))
			}
			if !offer(doc.Path, title) {
				break
			}
		}
		return response, s.Gates.Audit.Record(caller, "list_documents", acl.Root, "")
	default:
		return nil, fault.Invalid("kind must be user, agent, document or held")
	}
	return response, nil
}
