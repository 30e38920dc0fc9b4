package cli

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-rag/ambit/internal/terminal"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func (a *app) searchCommand() *cobra.Command {
	request := &ambitv1.SearchRequest{Filters: &ambitv1.Filters{}}
	cmd := &cobra.Command{
		Use: "search QUESTION", Short: "Search as a user", Args: cobra.MinimumNArgs(1),
		Long:    "Search as a user. With the admin key no path rule applies: give an agent's key to see what that agent gets.",
		Example: "  ambit search --user li 订单已经开了发票，还能退款吗",
	}
	flags := cmd.Flags()
	flags.StringVarP(&request.User, "user", "u", "", "who is asking, unless the key says")
	flags.Int32VarP(&request.TopK, "top-k", "k", 5, "how many passages to return")
	flags.StringVar(&request.Mode, "mode", "hybrid", "hybrid, keyword or vector")
	flags.StringVar(&request.AsOf, "as-of", "", "search the versions in force on this `date`")
	flags.Float64Var(&request.MinScore, "min-score", 0, "leave out hits that score lower, from 0 to 1")
	flags.BoolVar(&request.Rerank, "rerank", false, "order the best passages with the server's reranker")
	flags.StringArrayVar(&request.Filters.Paths, "path", nil, "only beneath this `path`; repeat it for more")
	flags.StringToStringVar(&request.Filters.Metadata, "metadata", nil, "only documents with this `key=value`")
	scope := addFields(cmd, request.Filters,
		"regions", "only documents that list one of these `regions`", "business_lines", "only documents that list one of these `lines`")
	return a.inTenant(cmd, func(ctx context.Context, s *session, args []string) error {
		request.Tenant, request.Query = s.tenant, strings.Join(args, " ")
		scope.set(request.Filters)
		answer, err := s.Search(ctx, request)
		if err != nil {
			return err
		}
		return a.show(answer, func() {
			if len(answer.Hits) == 0 {
				a.out.Printf("Nothing found.\n")
			}
			for i, hit := range answer.Hits {
				a.out.Printf("%s", when(i > 0, "\n"))
				a.printHit(i+1, hit)
			}
			for _, hint := range answer.Hints {
				a.out.Printf("\nFor a live answer, call %s. %s\n", terminal.Line(hint.Tool), terminal.Line(hint.Description))
			}
			if answer.Degraded {
				a.warn("ranking is poorer than usual, as a model is failing or the index is being refilled: see `ambit status`")
			}
		})
	})
}

func (a *app) printHit(rank int, hit *ambitv1.Hit) {
	const indent = "   "
	title := when(hit.Title != path.Base(hit.Path), "  "+terminal.Line(hit.Title))
	a.out.Printf("%d. %s%s\n", rank, terminal.Cyan.Of(terminal.Line(hit.Path)), terminal.Bold.Of(title))
	facts := slices.DeleteFunc([]string{
		fmt.Sprintf("score %.2f", hit.Score), hit.Version,
		"in force from " + moment(hit.EffectiveFrom) + when(hit.EffectiveTo != "", " to "+moment(hit.EffectiveTo)),
		when(hit.Locator != hit.Title, hit.Locator), hit.Url,
	}, func(fact string) bool { return fact == "" })
	a.out.Paragraph(indent, terminal.Dim, terminal.Line(strings.Join(facts, " · ")))
	a.out.Paragraph(indent, "", hit.Text)
	for _, notice := range hit.Notices {
		a.out.Paragraph(indent, terminal.Yellow, "! "+notice)
	}
}
