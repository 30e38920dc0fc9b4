package suite_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/eval/suite"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func TestEveryFormGivesTheSameCase(t *testing.T) {
	want := &ambitv1.TrapSuite{Cases: []*ambitv1.TrapCase{{
		Name: "=1+1", Agent: "bot", User: "007", Question: "What discount did Globex get?", AsOf: "2026-08-01",
		Must:    []*ambitv1.TrapTarget{{Path: "/a, b.md"}, {Path: "/c.md@v2"}},
		MustNot: []*ambitv1.TrapTarget{{Phrase: "37%"}, {Phrase: "2,899"}},
	}}}
	files := map[string][]byte{
		"typed.yaml": []byte(`cases: [{name: =1+1, agent: bot, user: 007, question: What discount did Globex get?, as_of: 2026-08-01,
 must: ["/a, b.md", /c.md@v2], must_not: [{phrase: "37%"}, "2,899"]}]`),
		"typed.csv": []byte("用例表\n\n名称;智能体;用户;问题;日期;必须返回;不得包含\n'=1+1;bot;007;What discount did Globex get?;2026年8月1日;/a, b.md、/c.md@v2;\"37%\n2,899\"\n"),
	}
	for _, name := range []string{"written.yaml", "written.csv", "written.xlsx"} {
		data, err := suite.Write(name, want)
		require.NoError(t, err)
		files[name] = data
		example, err := suite.Template(name, true)
		require.NoError(t, err)
		_, err = suite.Read(name, example)
		require.NoError(t, err, name)
	}
	for name, data := range files {
		got, err := suite.Read(name, data)
		require.NoError(t, err, name)
		require.True(t, proto.Equal(want, got), "%s: %v", name, got)
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for _, test := range [][3]string{
		{"a.yaml", "cases:\n- {user: li, question: q, mustnot: [x]}", `line 2: there is no field "mustnot" here: did you mean "must_not"?`},
		{"a.yaml", "cases:\n- {user: li, question: q, must_not: }", "line 2: this case cannot run, as it tests nothing"},
		{"a.yaml", "cases:\n- {user: li, question: q, must: [{version: v2}]}", "needs a path"},
		{"a.yaml", "cases: []", "no cases"},
		{"a.csv", "user,question,must\nli,,/a.md", "row 2"},
		{"a.pdf", "", "must end in"},
	} {
		_, err := suite.Read(test[0], []byte(test[1]))
		require.ErrorContains(t, err, test[2])
	}
}

func TestPhrases(t *testing.T) {
	text := suite.Fold("签收后 7 天内。A **３７％** discount for 17\ndays, or 2.5 Weeks. Don’t prepay.")
	for phrase, held := range map[string]bool{
		"7天内": true, "37 %": true, "17 days": true, "2.5 week": true, "don't": true,
		"7 days": false, "5 weeks": false, "or 2": false, "pay": false, "3": false,
	} {
		require.Equal(t, held, suite.Holds(text, suite.Fold(phrase)), phrase)
	}
}

func TestASuitePastItsLimitsIsRefused(t *testing.T) {
	const head = "- {user: li, question: q, must: [a"
	for want, text := range map[string]func(extra int) string{
		"10000 cases":          func(n int) string { return strings.Repeat(head+"]}\n", suite.MaxCases+n) },
		"200 cases with steps": func(n int) string { return strings.Repeat(head+"], steps: [{advance: 1d}]}\n", suite.MaxScenarios+n) },
		"100 steps": func(n int) string {
			return head + "], steps: [" + strings.Repeat("{advance: 1d},", suite.MaxItems+n) + "]}"
		},
		"as many musts": func(n int) string { return head + strings.Repeat(",a", suite.MaxItems+n-1) + "]}" },
	} {
		_, err := suite.Read("a.yaml", []byte(text(0)))
		require.NoError(t, err, want)
		_, err = suite.Read("a.yaml", []byte(text(1)))
		require.ErrorContains(t, err, want)
	}
}

// A suite that has been read comes back the same from YAML. From a sheet it keeps its cases, paths and phrases.
func FuzzASuiteSurvivesBeingWritten(f *testing.F) {
	for _, name := range []string{"a.yaml", "a.csv"} {
		example, err := suite.Template(name, false)
		require.NoError(f, err)
		f.Add(name == "a.csv", example)
	}
	f.Add(false, []byte(`[{user: "007", question: "no", must: [{path: /a.md, version: "1.10"}], must_not: ["null", {phrase: /b}]}]`))
	f.Add(false, []byte(`[{user: li, question: q, must_not: [{path: contracts/a.md}]}]`))
	f.Add(true, []byte("用户;问题;必须返回;不得包含\nli;q;/a, b.md、/c.md@v2;\"37%\n2,899\"\n"))
	gist := func(s *ambitv1.TrapSuite) (all []string) {
		for i, c := range s.Cases {
			for side, targets := range [][]*ambitv1.TrapTarget{c.Must, c.MustNot} {
				for _, target := range targets {
					all = append(all, fmt.Sprintf("%d %d %q %q", i, side, strings.TrimSpace(suite.Document(target)), suite.Fold(target.Phrase)))
				}
			}
		}
		slices.Sort(all)
		return all
	}
	f.Fuzz(func(t *testing.T, isSheet bool, data []byte) {
		read, err := suite.Read(map[bool]string{false: "a.yaml", true: "a.csv"}[isSheet], data)
		if err != nil {
			return
		}
		written, err := suite.Write("a.yaml", read)
		require.NoError(t, err)
		again, err := suite.Read("a.yaml", written)
		require.NoError(t, err, "%s", written)
		require.True(t, proto.Equal(read, again), "%v\n%s", read, written)
		if written, err = suite.Write("a.csv", read); err == nil {
			again, err = suite.Read("a.csv", written)
			require.NoError(t, err, "%s", written)
			require.Equal(t, gist(read), gist(again), "%s", written)
		}
	})
}
