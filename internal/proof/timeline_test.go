package proof

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
)

// dated is the upsert of a version of /p.md whose text is its label.
func dated(label, from, more string) string {
	return public("/p.md", label, `, "version": "`+label+`", "effective_from": "`+from+`"`+more)
}

func TestWhatHasEndedStaysSo(t *testing.T) {
	const backfill, repeal = `, "backfill": true`, `{"repeal": {"path": "/p.md"}}`
	v1, v2 := dated("v1", "2024-01-01", ""), dated("v2", "2025-01-01", "")
	for name, c := range map[string]struct {
		events []string
		last   string // the outcome of the last event
		sees   []string
	}{
		"an old event, sent again":        {[]string{v1, v2, v1}, "unchanged", []string{"v2"}},
		"and after a repeal":              {[]string{v1, repeal, v1}, "unchanged", nil},
		"a backfill after a repeal":       {[]string{v1, repeal, dated("v1", "2024-01-01", backfill)}, "unchanged", nil},
		"a backfill that is the latest":   {[]string{v1, dated("v2", "2025-01-01", backfill)}, "refused", []string{"v1"}},
		"an end before the start":         {[]string{v1, dated("v2", "2025-01-01", `, "effective_to": "2024-06-01"`)}, "refused", []string{"v1"}},
		"a repeal by status":              {[]string{v1, dated("v3", "2026-02-01", ""), dated("v2", "2025-01-01", `, "status": "repealed"`)}, "applied", nil},
		"a successor that is rescheduled": {[]string{v2, dated("v1", "2024-01-01", backfill), dated("v2", "2030-01-01", "")}, "applied", nil},
		"a draft that would supersede":    {[]string{v1, public("/q.md", "q", `, "status": "draft", "supersedes": ["/p.md"]`)}, "applied", []string{"v1"}},
	} {
		t.Run(name, func(t *testing.T) {
			company, outcome := startCompany(t, server.Options{}), ""
			for _, event := range c.events {
				outcome = company.try(servertest.AdminKey, event).Get("0.outcome").Str
			}
			require.Equal(t, c.last, outcome)
			company.clock.Advance(90 * 24 * time.Hour)
			company.sees("sales", c.sees...)
		})
	}
}

func TestADraftAndAnUnreadableVersionShowNothing(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.push(`{"upsert": {"path": "/p.md", "text": "v1", "access": {"access_groups": ["finance"]}}},` +
		dated("draft", "2026-01-10", `, "status": "draft"`) + `,{"upsert": {"path": "/p.md", "text": "v2", "effective_from": "2026-02-01"}}`)
	evaluator := c.agent("evaluator", `"tools": ["search", "evaluate"], `+rules("allow /"))
	for user, want := range map[string][]string{"sales": nil, "finance": {"v2"}} {
		require.Equal(t, want, each(c.as(evaluator, "POST /search", `{"user": "`+user+`", "query": "v2", "as_of": "2026-03-01"}`), "text"))
	}
	c.push(dated("v3", "2026-04-01", ""))
	later := c.as(evaluator, "POST /search", `{"user": "sales", "query": "v3", "as_of": "2026-05-01"}`)
	require.Equal(t, []string{"v3"}, each(later, "text"), "a scheduled version has the readers that it will bring")
	c.try(servertest.AdminKey, `{"upsert": {"path": "/bad.pdf", "content": "AAECAw==", "access": {"public": true}}}`)
	c.answers(servertest.AdminKey, "POST /fetch", `{"user": "sales", "path": "/bad.pdf"}`, http.StatusNotFound, "")
}

func TestAnAttachmentIsBoundByItsParentAndItsFolder(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.Must("PUT /v1/tenants/t/users/wang", `{"groups": ["sales", "support"]}`)
	c.Must("PUT /v1/tenants/t/users/li", `{"groups": ["sales"]}`)
	c.push(`{"set_access": {"path": "/annexes", "access": {"deny_users": ["li"], "deny_groups": ["support"]}}},
		{"upsert": {"path": "/p.md", "text": "parent", "access": {"access_groups": ["sales"]}}},` + public("/annexes/a.md", "annex", `, "parent": "/p.md"`))
	c.sees("sales", "parent", "annex")
	c.sees("finance")
	c.sees("li", "parent")
	c.sees("wang", "parent")
}
