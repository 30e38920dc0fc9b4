package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func features() []feature {
	return slices.Concat(reading(), managing(), writing(), tools(), files(), upkeep())
}

// fixed is a feature whose call is always the same.
func fixed(name string, c call) feature {
	return feature{name: name, call: func(*world, int) call { return c }}
}

func question(n int) string { return prose(n*4, 6) }

func reading() []feature {
	search := func(asOf string) func(*world, int) call {
		return func(_ *world, n int) call {
			return call{
				request: &ambitv1.SearchRequest{User: reader, Query: question(n) + " " + vocabulary[0][0], AsOf: asOf}, route: "POST search",
				tool: "search", cli: []string{"search", "--user", reader, "--as-of", asOf, question(n), vocabulary[0][0]}, asAgent: true, want: "/docs/",
			}
		}
	}
	return []feature{
		{name: "Keyword search", call: search("")},
		{name: "History search", call: search("2021-01-01")},
		{name: "Fetch a document", call: func(w *world, _ int) call {
			request := &ambitv1.FetchRequest{User: reader, CitationId: w.citations()[0], Whole: true}
			return call{request: request, route: "POST fetch", tool: "fetch", asAgent: true, want: "/docs/"}
		}},
		{name: "Verify 10 citations", call: func(w *world, _ int) call {
			return call{request: &ambitv1.VerifyRequest{User: reader, CitationIds: w.citations()}, route: "POST verify", asAgent: true, want: "true"}
		}},
		fixed("Explain a document", call{
			request: &ambitv1.ExplainRequest{User: reader, Agent: "bot", Path: path(2)}, route: "POST explain",
			cli: []string{"explain", "--user", reader, "--agent", "bot", path(2)}, want: "staff",
		}),
		fixed("Explain a folder", call{request: &ambitv1.ExplainRequest{User: reader, Agent: "bot", Path: "/docs/3"}, route: "POST explain"}),
		fixed("Explain a misspelt path", call{request: &ambitv1.ExplainRequest{User: reader, Agent: "bot", Path: "/doc/2/2.md"}, route: "POST explain"}),
	}
}

func managing() []feature {
	return []feature{
		fixed("Console: browse the root", call{request: &ambitv1.BrowseRequest{PathRules: agent("").PathRules}, route: "POST console/browse", want: "/docs"}),
		fixed("Console: suggest a document", call{request: &ambitv1.SuggestRequest{Kind: "document", Text: "/99.md"}, route: "GET console/suggestions", want: path(99)}),
		fixed("Console: ask as someone", call{request: &ambitv1.AskAsRequest{User: reader, Agent: "bot", Question: prose(0, 6)}, route: "POST console/ask", want: "/docs/"}),
		fixed("Status", call{request: &ambitv1.GetStatusRequest{}, route: "GET status", cli: []string{"status"}, want: "ocuments"}),
		fixed("Freshness report", call{request: &ambitv1.GetFreshnessRequest{}, route: "GET freshness", cli: []string{"freshness"}}),
		fixed("Find duplicates", call{request: &ambitv1.ListDuplicatesRequest{}}),
		fixed("List 100 documents", call{request: &ambitv1.ListDocumentsRequest{PageSize: 100}, route: "GET documents", want: path(0)}),
		fixed("List 100 audit events", call{request: &ambitv1.ListAuditRequest{}, route: "GET audit", cli: []string{"audit"}, want: "(admin)"}),
		fixed("Generate 50 traps", call{request: &ambitv1.GenerateSuiteRequest{Limit: 50}, route: "POST eval/generate", want: "hidden from"}),
		{name: "Run 50 traps", call: func(w *world, _ int) call {
			return call{request: &ambitv1.RunSuiteRequest{Suite: w.suite()}, route: "POST eval/runs", want: `"pass"`}
		}},
		{name: "Run a trap with steps", call: func(*world, int) call {
			step := &ambitv1.TrapStep{Change: &ambitv1.TrapStep_Delete{Delete: &ambitv1.Delete{Path: path(4)}}}
			return call{route: "POST eval/runs", want: `"pass"`, request: &ambitv1.RunSuiteRequest{Suite: &ambitv1.TrapSuite{Cases: []*ambitv1.TrapCase{{
				Name: "deleted", User: reader, Question: prose(4, 24), Steps: []*ambitv1.TrapStep{step}, MustNot: []*ambitv1.TrapTarget{{Path: path(4)}},
			}}}}}
		}},
	}
}

func pushing(events ...*ambitv1.Event) call {
	return call{request: &ambitv1.PushEventsRequest{Events: events, Wait: true}, route: "POST events", want: "applied"}
}

func writing() []feature {
	return []feature{
		{name: "Change a user", call: func(_ *world, n int) call {
			group := fmt.Sprint("g", n)
			return call{
				request: &ambitv1.PutUserRequest{User: &ambitv1.User{Id: "u7", Groups: []string{group}}}, route: "PUT users/u7",
				cli: []string{"users", "set", "u7", "--groups", group}, want: "u7",
			}
		}},
		{name: "Change N/10 users", call: func(w *world, n int) call { return call{request: directory("", w.size/10, n), route: "POST directory"} }},
		{name: "Save an agent", call: func(_ *world, n int) call {
			return call{request: &ambitv1.PutAgentRequest{Agent: agent(strconv.Itoa(n))}, route: "PUT agents/bot", want: "matches"}
		}},
		{name: "Replace a document", call: func(_ *world, n int) call {
			return pushing(upsert(&ambitv1.Upsert{Path: path(6), Version: "v2", Text: prose(n, 600)}))
		}},
		{name: "Change the access of a folder of N", call: func(_ *world, n int) call {
			access := staff()
			access.DenyUsers = []string{fmt.Sprint("leaver", n)}
			c := pushing(setAccess("/docs", access))
			c.cli, c.want = []string{"documents", "access", "/docs", "--access-groups", "staff", "--write-groups", "staff", "--deny-users", access.DenyUsers[0]}, "/docs"
			return c
		}},
		{name: "Submit a manifest of N", call: func(w *world, _ int) call {
			request := &ambitv1.SubmitManifestRequest{Folder: "/docs"}
			for n := range w.size {
				request.Paths = append(request.Paths, path(n))
			}
			return call{request: request, route: "POST manifest"}
		}},
		{name: "Move a folder of N/100, and back", call: func(*world, int) call {
			there, back := &ambitv1.Move{Path: "/docs/98", To: "/docs/moved"}, &ambitv1.Move{Path: "/docs/moved", To: "/docs/98"}
			return pushing(&ambitv1.Event{Change: &ambitv1.Event_Move{Move: there}}, &ambitv1.Event{Change: &ambitv1.Event_Move{Move: back}})
		}},
		{name: "1,536 dimensions: load N/10 chunks", step: func(w *world) cost { return w.vectors().loaded }},
		{name: "1,536 dimensions: search", call: func(w *world, n int) call {
			request := &ambitv1.SearchRequest{User: reader, Query: question(n), Vector: vector(-n, 1536)}
			return call{in: w.vectors(), request: request, route: "POST search", want: "/chunked/"}
		}},
		{name: "1,536 dimensions: replace 10 chunks", call: func(w *world, n int) call {
			c := pushing(upsert(chunked(0, -n, 1536)))
			c.in = w.vectors()
			return c
		}},
	}
}

func tool(name string, request proto.Message, want string, args ...string) call {
	return call{
		request: request, route: "POST tools/" + name, tool: name, asAgent: true, want: want,
		cli: append([]string{"tools", name, "--user", reader}, args...),
	}
}

func tools() []feature {
	// The command line prints every page, so it is left out where there are many.
	page := func(c call) call {
		c.cli = nil
		return c
	}
	onTable := func(name string, c call) feature {
		return feature{name: name, call: func(w *world, _ int) call {
			w.records()
			return c
		}}
	}
	const query = "[?price > `900`] | max_by(@, &price).sku"
	return []feature{
		fixed("Tools: list a folder", tool("get_data_schema", &ambitv1.GetDataSchemaRequest{User: reader, Path: "/docs"}, "/docs/2", "/docs")),
		fixed("Tools: a page of a folder", page(tool("get_all_data", &ambitv1.GetAllDataRequest{User: reader, Path: "/docs"}, "0.md"))),
		fixed("Tools: query a folder of N/100", tool("query_data", &ambitv1.QueryDataRequest{User: reader, Path: "/docs/2", Query: "keys(@)[0]"}, ".md", "/docs/2", "keys(@)[0]")),
		{name: "Tools: create a document", call: func(_ *world, n int) call {
			path, value := fmt.Sprintf("/docs/new/%d.md", n), strconv.Quote(prose(n, 60))
			return tool("create", &ambitv1.CreateRequest{User: reader, Path: path, Value: value, Wait: true}, "applied", path, value)
		}},
		onTable("N records: read one", tool("get_all_data", &ambitv1.GetAllDataRequest{User: reader, Path: table + "/77"}, "P77", table+"/77")),
		onTable("N records: schema", tool("get_data_schema", &ambitv1.GetDataSchemaRequest{User: reader, Path: table}, "price", table)),
		onTable("N records: preview", tool("preview", &ambitv1.PreviewRequest{User: reader, Path: table}, "P4", table)),
		onTable("N records: a page", page(tool("get_all_data", &ambitv1.GetAllDataRequest{User: reader, Path: table}, "P77"))),
		onTable("N records: select a page", page(tool("select", &ambitv1.SelectRequest{User: reader, Path: table, Fields: []string{"sku"}}, "P77"))),
		onTable("N records: filter", tool("query_data", &ambitv1.QueryDataRequest{User: reader, Path: table, Query: query}, "P", table, query)),
		{name: "N records: update one", call: func(w *world, n int) call {
			w.records()
			path, value := table+"/77/price", strconv.Itoa(1000+n)
			return tool("update", &ambitv1.UpdateRequest{User: reader, Path: path, Value: value, Wait: true}, "applied", path, value)
		}},
	}
}

func files() (all []feature) {
	for _, format := range []string{"md", "html", "docx", "pdf", "csv", "xlsx"} {
		all = append(all, feature{name: "Push N/20 paragraphs as ." + format, call: func(w *world, n int) call {
			content := formats[format](w.size/20, func(i int) string { return prose((n*w.size+i)*4, 60) })
			c := pushing(upsert(&ambitv1.Upsert{Path: "/files." + format, Version: "v1", Content: content, Access: staff()}))
			c.route = ""
			return c
		}})
	}
	return append(all,
		feature{name: "Source of N files: first scan", step: func(w *world) cost { return w.source() }},
		feature{name: "Source of N files: rescan", call: func(w *world, _ int) call {
			w.source()
			return call{request: &ambitv1.SyncSourceRequest{Id: "files", Wait: true}, route: "POST sources/files/sync", cli: []string{"sources", "sync", "files"}}
		}},
		feature{name: "Source of N files: a saved one is found", step: (*world).saveFiles},
		feature{name: "Ingest a folder of N/100", call: func(w *world, n int) call {
			return call{cli: []string{"ingest", filepath.Dir(w.folder() + path(1)), "--to", fmt.Sprint("/ingested/", n), "--public"}}
		}},
	)
}

func (w *world) saveFiles() cost {
	w.source()
	var costs []cost
	for n := range 3 {
		word := fmt.Sprintf("saved%cz", 'a'+n)
		settle(w.Server, 50*time.Millisecond)
		costs = append(costs, measure(w.Server, func() {
			check(os.WriteFile(w.folder()+path(n), []byte(word), 0o600))
			for start := time.Now(); len(w.search(&ambitv1.SearchRequest{Query: word})) == 0; time.Sleep(10 * time.Millisecond) {
				if time.Since(start) > time.Minute {
					check(errors.New("a saved file was not found"))
				}
			}
		}))
	}
	return median(costs)
}

func upkeep() []feature {
	backup := func(w *world, n int) call {
		return call{cli: []string{"backup", fmt.Sprint(w.Data, n, ".backup")}, want: "Backed up"}
	}
	return []feature{
		fixed("Doctor", call{request: &ambitv1.DiagnoseRequest{}, cli: []string{"doctor"}}),
		{name: "Back up all this", call: backup},
		{name: "Restore it", call: func(w *world, n int) call {
			saved := must(filepath.Glob(w.Data + "*.backup"))
			if len(saved) == 0 {
				c := backup(w, n)
				saved = c.cli[1:]
				overCLI(w, c)()
			}
			return call{cli: []string{"restore", saved[0], "--data", fmt.Sprint(w.Data, n)}, want: "Restored"}
		}},
		{name: "Restart", step: func(w *world) cost { return restart(w.Server) }},
	}
}
