package suite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/internal/sheet"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// A column's first alias is its header in Chinese.
var columns = []sheet.Column{
	{Name: "name", Aliases: []string{"名称", "case", "case name", "title", "用例", "用例名称", "名字", "标题"}},
	{Name: "kind", Aliases: []string{"类型", "type", "类别"}},
	{Name: "agent", Aliases: []string{"智能体", "bot", "agent id", "助手", "代理", "机器人"}},
	{Name: "user", Aliases: []string{"用户", "user id", "person", "提问人", "提问者", "用户名"}, Required: true},
	{Name: "question", Aliases: []string{"问题", "query", "提问", "查询"}},
	{Name: "question from", Aliases: []string{"问题出处"}},
	{Name: "as of", Aliases: []string{"日期", "date", "时间", "查询日期"}, Kind: sheet.Date},
	{Name: "must", Aliases: []string{"必须返回", "must return", "must documents", "must paths", "必须", "必须命中", "应命中", "应返回"}},
	{Name: "must phrases", Aliases: []string{"必须包含", "must phrase", "must contain", "must say", "必须出现", "应包含"}},
	{Name: "must not", Aliases: []string{"不得返回", "must not return", "must not documents", "must not paths", "禁止", "不得", "不得命中", "禁止返回", "禁止命中", "不应返回"}},
	{Name: "must not phrases", Aliases: []string{"不得包含", "must not phrase", "must not contain", "must not say", "不得出现", "禁止包含", "禁止出现", "不应包含"}},
}

var kinds = map[string]string{"越权": Leak, "泄露": Leak, "泄漏": Leak, "过期": Stale, "失效": Stale}

// nextPath finds where one path ends and another starts on a line. A file's name may have a comma in it.
var nextPath = regexp.MustCompile(`\s*[,;|，；、]\s*/`)

func readSheet(name string, data []byte) (*ambitv1.TrapSuite, error) {
	rows, err := sheet.Read(name, data, columns)
	if err != nil {
		return nil, err
	}
	s := &ambitv1.TrapSuite{}
	for _, row := range rows {
		c := &ambitv1.TrapCase{
			Name: row.Text("name"), Kind: cmp.Or(kinds[row.Text("kind")], strings.ToLower(row.Text("kind"))),
			Agent: row.Text("agent"), User: row.Text("user"), AsOf: row.Text("as of"),
			Question: row.Text("question"), QuestionFrom: row.Text("question from"),
			Must: targetsIn(row, "must"), MustNot: targetsIn(row, "must not"),
		}
		if err := CheckCase(c); err != nil {
			return nil, row.Errorf("", "this case cannot run, as %v", err)
		}
		s.Cases = append(s.Cases, c)
	}
	return s, nil
}

// itemsOn returns the paths on a line of a cell, or else its phrase.
func itemsOn(line string) []string {
	if strings.HasPrefix(line, "/") {
		line = nextPath.ReplaceAllString(strings.TrimRight(line, ",;|，；、 "), "\n/")
	}
	return strings.Split(line, "\n")
}

func targetsIn(row sheet.Row, column string) (all []*ambitv1.TrapTarget) {
	for _, line := range row.Lines(column) {
		for _, item := range itemsOn(line) {
			all = append(all, target(item))
		}
	}
	for _, phrase := range row.Lines(column + " phrases") {
		all = append(all, &ambitv1.TrapTarget{Phrase: phrase})
	}
	return all
}

func writeSheet(name string, s *ambitv1.TrapSuite, chinese bool) ([]byte, error) {
	rows := [][]string{nil}
	for _, column := range columns {
		if rows[0] = append(rows[0], column.Name); chinese {
			rows[0][len(rows[0])-1] = column.Aliases[0]
		}
	}
	if s.TopK != 0 || s.Mode != "" || s.MinScore != 0 || s.Rerank {
		return nil, errors.New("a sheet cannot hold the suite's search settings: write YAML")
	}
	for _, c := range s.Cases {
		both := func(t *ambitv1.TrapTarget) bool { return t.Path != "" && t.Phrase != "" }
		if len(c.Steps) > 0 || slices.ContainsFunc(slices.Concat(c.Must, c.MustNot), both) {
			return nil, fmt.Errorf("case %q has steps, or a phrase within a path, which a sheet cannot hold: write YAML", c.Name)
		}
		for _, t := range slices.Concat(c.Must, c.MustNot) {
			if written := Document(t); t.Path != "" && (written[0] != '/' || itemsOn(written)[0] != written) {
				return nil, fmt.Errorf("in a sheet, %q of case %q would not read as one path: start it with /, or write YAML", written, c.Name)
			}
		}
		rows = append(rows, slices.Concat(
			[]string{c.Name, c.Kind, cmp.Or(c.Agent, s.Agent), c.User, c.Question, c.QuestionFrom, c.AsOf}, cells(c.Must), cells(c.MustNot)))
	}
	const from = 5
	if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[from] != "" }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], from, from+1)
		}
	}
	var out bytes.Buffer
	write := sheet.WriteCSV
	if extension(name) == ".xlsx" {
		write = sheet.WriteXLSX
	}
	err := write(&out, rows)
	return out.Bytes(), err
}

func cells(targets []*ambitv1.TrapTarget) []string {
	var documents, phrases []string
	for _, t := range targets {
		if t.Path != "" {
			documents = append(documents, Document(t))
		} else {
			phrases = append(phrases, strings.Join(strings.Fields(t.Phrase), " "))
		}
	}
	return []string{strings.Join(documents, "\n"), strings.Join(phrases, "\n")}
}
