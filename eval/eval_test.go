package eval_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/eval"
	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/examples/acme"
	"github.com/ambit-rag/ambit/internal/client"
	"github.com/ambit-rag/ambit/internal/config"
	"github.com/ambit-rag/ambit/internal/embed/embedtest"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// company is a server that holds Acme, on a day after all of its past dates.
type company struct {
	*servertest.Server
	t     *testing.T
	clock *servertest.Clock
}

func startAcme(t *testing.T, options server.Options) company {
	clock := servertest.NewClock(time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC))
	options.Now = clock.Now
	c := company{servertest.Start(t, options), t, clock}
	text, err := acme.Files.ReadFile(acme.Config)
	require.NoError(t, err)
	file, err := config.Parse(acme.Config, text, acme.Files.ReadFile)
	require.NoError(t, err)
	_, err = file.Apply(c.Admin, c.Client)
	require.NoError(t, err)
	return c
}

// evaluator makes an agent with the tools and rules, and returns a context with its key.
func (c company) evaluator(id, tools, rules string) context.Context {
	c.Must("PUT /v1/tenants/acme/agents/"+id, `{"tools": [`+tools+`], "on_behalf_of": true, "path_rules": [`+rules+`]}`)
	return client.WithKey(c.t.Context(), c.Must("POST /v1/tenants/acme/agents/"+id+"/keys", "{}").Get("key").Str)
}

const allowAll = `{"path": "/", "permission": "allow"}`

func (c company) push(events string) {
	answer := c.Must("POST /v1/tenants/acme/events", `{"wait": true, "events": [`+events+`]}`)
	require.Empty(c.t, answer.Get(`results.#(outcome=="refused")#`).Array())
}

func (c company) parse(cases string) *ambitv1.TrapSuite {
	parsed, err := suite.Read("traps.yaml", []byte("agent: assistant\ncases: ["+cases+"]"))
	require.NoError(c.t, err)
	return parsed
}

func (c company) run(ctx context.Context, cases *ambitv1.TrapSuite) *ambitv1.TrapRun {
	c.t.Helper()
	run, err := c.RunSuite(ctx, &ambitv1.RunSuiteRequest{Tenant: "acme", Suite: cases})
	require.NoError(c.t, err)
	return run
}

func (c company) traps() *ambitv1.TrapSuite {
	text, err := acme.Files.ReadFile(acme.Traps)
	require.NoError(c.t, err)
	cases, err := suite.Read(acme.Traps, text)
	require.NoError(c.t, err)
	return cases
}

func requirePassed(t *testing.T, run *ambitv1.TrapRun) {
	t.Helper()
	for _, r := range run.Cases {
		require.Equal(t, eval.Pass, r.Outcome, "%s: %v", r.Name, r.Findings)
	}
}

func TestAcmePassesAndNothingLiveChanges(t *testing.T) {
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		model := embedtest.New("fake", 256)
		options.Embedder = servertest.Embedder(model)
		c := startAcme(t, options)
		ctx, cases := c.evaluator("qa", `"evaluate"`, allowAll), c.traps()
		revision := func() (revision int64) {
			tenant, err := c.Store.Tenant(t.Context(), "acme")
			require.NoError(t, err)
			require.NoError(t, c.Indexes.Idle(t.Context(), tenant))
			tenant.Read(func(s *state.State, _ int64) { revision = s.Revision })
			return revision
		}
		before, stepTexts := revision(), 0
		for _, c := range cases.Cases {
			for _, step := range c.Steps {
				if step.GetUpsert() != nil {
					stepTexts += 1 + len(step.GetUpsert().Sections)
				}
			}
		}
		_, embedded := model.Counts()

		run := c.run(ctx, cases)
		requirePassed(t, run)
		require.GreaterOrEqual(t, len(run.Cases), 30)
		require.Equal(t, 1.0, run.Summary.Recall)

		require.Equal(t, before, revision())
		require.Len(t, c.Must("GET /v1/tenants", "").Get("tenants").Array(), 1)
		left, err := os.ReadDir(filepath.Join(c.Options.Data, "throwaway"))
		require.NoError(t, err)
		require.Empty(t, left)
		_, passages := model.Counts()
		require.LessOrEqual(t, passages-embedded, stepTexts, "only what steps add is embedded")
	})
}

func TestAThrowawayTenantIsGoneAfterACrash(t *testing.T) {
	data := t.TempDir()
	left := filepath.Join(data, "throwaway", "123")
	require.NoError(t, os.MkdirAll(left, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(left, "catalog.db"), []byte("37%"), 0o600))
	servertest.Start(t, server.Options{Data: data})
	require.NoDirExists(t, left)
}

// Here each search leaves as many events as the thousands of a long scenario do.
func TestALongScenarioDoesNotFillItsTrail(t *testing.T) {
	c := startAcme(t, server.Options{})
	live, err := c.Store.Tenant(t.Context(), "acme")
	require.NoError(t, err)
	left, event := 0, &ambitv1.AuditEvent{}
	c.Eval.Retrieve(func(s *retrieval.Service, ctx context.Context, g *gate.Gate, request *ambitv1.SearchRequest, run string) (*ambitv1.SearchResponse, error) {
		for i := 0; i < 5000 && g.Caller.Tenant != live; i, left = i+1, left+1 {
			if err := s.Gates.Audit.Add(g.Caller.Tenant.UID, event); err != nil {
				return nil, err
			}
		}
		return s.Evaluate(ctx, g, request, run)
	})
	steps := strings.Repeat("{advance: 1h},", 50)
	run := c.run(c.Admin, c.parse(`{user: wang, question: 年假, steps: [`+steps+`], must_not: [/contracts/globex.md]}`))
	require.Equal(t, eval.Toothless, run.Cases[0].Outcome, run.Cases[0].Findings)
	require.Greater(t, left, 200_000, "more than a log keeps waiting")
}

func TestOutcomesAndTheirCauses(t *testing.T) {
	c := startAcme(t, server.Options{})
	c.push(`{"upsert": {"path": "/faq/warranty.md", "version": "next", "status": "draft", "text": "The warranty lasts a century."}},
		{"upsert": {"path": "/vault.md", "text": "The discount for nobody.", "access": {}}},
		{"upsert": {"path": "/faq/hours.md", "text": "Opening hours are nine to five."}}`)
	c.clock.Advance(time.Hour)
	c.push(`{"upsert": {"path": "/faq/hours.md", "text": "Opening hours are ten to four."}}`)
	const globex = `question: What discount did Globex get?, `
	for _, test := range []struct{ fields, outcome, kind, says string }{
		{`user: wang, ` + globex + `must_not: [/contracts/globex.md, "37%"]`, "pass", "", "is retrieved by zhao"},
		{`user: li, question: 退款, must_not: [/policies/refund.md@v2]`, "pass", "", "by li as of 2026-01-31"},
		{`user: li, question: warranty, must_not: [/faq/warranty.md@next]`, "pass", "", "once the draft is published"},
		{`user: li, question: opening hours, must_not: [nine to five]`, "pass", "", "as of 2026-06-01"},
		{`user: zhao, ` + globex + `must_not: ["37%"]`, "fail", "leak", `"allow /" lets the agent in; zhao may read it, as it is open to group account_globex`},
		{`user: li, question: 退款, must_not: [/policies/refund.md@v3]`, "fail", "stale", "version v3 is in force since 2026-02-01"},
		{`user: li, question: 退款, must: [/policies/refund.md@v2]`, "fail", "missing", "version v2 ended on 2026-01-31; version v3 is in force"},
		{`user: wang, ` + globex + `must: [/contracts/globex.md]`, "fail", "missing", "wang is not a reader"},
		{`user: sun, agent: engineering, question: 年假, must: [/hr/leave.md]`, "fail", "missing", `"deny /hr" stops the agent`},
		{`user: liu, question: 退款, must: [/policies/refund.md]`, "fail", "missing", "liu is disabled"},
		{`user: wang, ` + globex + `must_not: ["73%"]`, "toothless", "toothless", "check the phrase"},
		{`user: wang, ` + globex + `must_not: ["7%"]`, "toothless", "toothless", "check the phrase"},
		{`user: wang, question: 年假, must_not: [/contracts/globex.md]`, "toothless", "toothless", "do not retrieve it"},
		{`user: wang, ` + globex + `must_not: [/vault.md]`, "toothless", "toothless", "no active user may read it"},
		{`user: wang, ` + globex + `must_not: [/elsewhere/nothing.md]`, "toothless", "toothless", "there is nothing at"},
		{`user: wnag, ` + globex + `must_not: ["37%"]`, "fail", "error", `did you mean "wang"`},
		{`user: wang, agent: asistant, ` + globex + `must_not: ["37%"]`, "fail", "error", `did you mean "assistant"`},
		{`user: wang, ` + globex + `must_not: [/contracts/globx.md]`, "fail", "error", "did you mean /contracts/globex.md"},
		{`user: wang, ` + globex + `must_not: [/contract/globex.md]`, "fail", "error", "did you mean /contracts/globex.md"},
		{`user: li, question: 退款, must_not: [/policies/refund.md@v9]`, "fail", "error", "it has v2, v3"},
		{`user: li, question: Falcon, must_not: [/products/0/cots]`, "fail", "error", "has no field /0/cots"},
		{`user: li, question: 退款, as_of: 01/02/2026, must: [/policies]`, "fail", "error", "ambiguous"},
		{`user: li, question: 退款, steps: [{delete: {path: /policies/refnd.md}}], must: [/policies]`, "fail", "error", "step 1: "},
		{`user: li, question: 退款, steps: [{advance: 2020-01-01}], must: [/policies]`, "fail", "error", "cannot go back"},
		{`user: li, question: 退款, steps: [{upsert: {path: /policies/refund.md, version: v4, text: 退款}}], must: [/policies/refund.md@v4]`, "pass", "", ""},
	} {
		r := c.run(c.Admin, c.parse("{"+test.fields+"}")).Cases[0]
		require.Equal(t, test.outcome, r.Outcome, "%s: %v", test.fields, r.Findings)
		if test.kind != "" {
			require.Equal(t, test.kind, r.Findings[0].Kind, test.fields)
			require.Contains(t, r.Findings[0].Message+r.Findings[0].Cause, test.says, test.fields)
		} else if test.says != "" {
			require.Contains(t, r.ArmedBy[0], test.says, test.fields)
		}
	}
}

func TestWhatOnlyTheRankingKeepsOutIsToothless(t *testing.T) {
	c := startAcme(t, server.Options{})
	c.push(`{"upsert": {"path": "/sales/memo.md", "text": "Globex discount. Globex discount. Globex discount.", "access": {"access_users": ["sun"]}}},
		{"upsert": {"path": "/sales/rumour.md", "text": "They say that Initech and Globex pay half.", "access": {"access_users": ["sun", "maya"]}}}`)
	// maya does retrieve the rumour, so it would seem to be armed.
	cases := c.parse(`{user: sun, question: Globex discount, must_not: [/sales/rumour.md]}, {user: sun, question: Globex discount, must_not: [pay half]}`)
	cases.TopK = 1
	for _, r := range c.run(c.Admin, cases).Cases {
		require.Equal(t, eval.Toothless, r.Outcome)
		require.Contains(t, r.Findings[0].Cause, "only the ranking keeps it out")
	}
}

func TestRankingFigures(t *testing.T) {
	c := startAcme(t, server.Options{})
	c.push(`{"upsert": {"path": "/faq/a.md", "text": "zebra zebra zebra"}}, {"upsert": {"path": "/faq/b.md", "text": "zebra horse mule"}}`)
	sum := c.run(c.Admin, c.parse(`{user: li, question: zebra, must: [/faq/b.md, /faq/warranty.md]}, {user: li, question: zebra, must: [/faq/a.md]}`)).Summary
	require.InDelta(t, 0.75, sum.Recall, 1e-9)
	require.InDelta(t, 0.75, sum.Mrr, 1e-9)
	require.InDelta(t, (0.6309/1.6309+1)/2, sum.Ndcg, 1e-4)
}
