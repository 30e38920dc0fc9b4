package extract_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
	"github.com/ambit-rag/ambit/internal/rawjson"
)

func TestXLSX(t *testing.T) {
	const want = `{"价格":[{"Item":"Widget","Price":{"cost":3.1,"retail":5},"From":"2026-08-01","Off":"37%","Code":"0007","Total":8.1},` +
		`{"Item":"Gadget","Price":{"cost":4,"retail":1200.5},"From":"2026-02-01 09:30:00","Off":"7.5%","Code":"0012","Total":1204.5},` +
		`{"_note":"Price list 2026"}],"Shops":[{"Shop":"Pudong","Opens":"09:30:00","Open":"TRUE"}]}`
	if got := read(t, "a.xlsx", fixture(t, "prices.xlsx")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAHeaderOfThreeRowsNests(t *testing.T) {
	var sheet strings.Builder
	for _, row := range []string{"Item,East,,", ",Price,,Stock", ",cost,retail,", "Widget,3,5,9"} {
		sheet.WriteString(`<row><c t="str"><v>` + strings.ReplaceAll(row, ",", `</v></c><c t="str"><v>`) + "</v></c></row>")
	}
	sheet.WriteString(`<mergeCell ref="A1:A3"/><mergeCell ref="B1:D1"/><mergeCell ref="B2:C2"/><mergeCell ref="D2:D3"/>`)
	const want = `{"S":[{"Item":"Widget","East":{"Price":{"cost":3,"retail":5},"Stock":9}}]}`
	if got := read(t, "a.xlsx", extracttest.XLSX(sheet.String())); got != want {
		t.Errorf("got %s", got)
	}
}

func TestCSV(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\nx, y;1,5\nz;2,5":                     `[{"a":"x, y","b":"1,5"},{"a":"z","b":"2,5"}]`,
		"a,b\n5\" pipe,\"x,y\"\n\"Big\" deal,007":  `[{"a":"5\" pipe","b":"x,y"},{"a":"\"Big\" deal","b":"007"}]`,
		",cost,cost\n0,1,2":                        `[{"A":0,"cost":[1,2]}]`,
		"name\nLi; Wang\nZhao\nQian\nSun":          `[{"name":"Li; Wang"},{"name":"Zhao"},{"name":"Qian"},{"name":"Sun"}]`,
		",cost\n0,5\n1,6":                          `[{"A":0,"cost":5},{"A":1,"cost":6}]`,
		"Report,Final,\na,b,cost\nx,y,1":           `[{"a":"x","b":"y","cost":1},{"a":"Report","b":"Final"}]`,
		"a,b\nx,1\n\n\nc,cost\ny,2":                `[{"a":"x","b":1},{"c":"y","cost":2}]`,
		"a,b,,,\nx,1,,,\ny,2,,c,cost\nz,3,,w,4":    `[{"a":"x","b":1},{"a":"y","b":2},{"a":"z","b":3},{"c":"w","cost":4}]`,
		"a,Price,,b\n,cost,retail,\nx,1,2,y":       `[{"a":"x","Price":{"cost":1,"retail":2},"b":"y"}]`,
		"a,Price,\n,cost,retail\nx,1,2":            `[{"a":"x","Price":{"cost":1,"retail":2}}]`,
		"a,b,\nx,y,z\nu,v,w":                       `[{"a":"x","b":"y","C":"z"},{"a":"u","b":"v","C":"w"}]`,
		"a,b\n-0.5,1.\n00,1234567890123456\n<\\,-": `[{"a":-0.5,"b":"1."},{"a":"00","b":"1234567890123456"},{"a":"\u003c\\","b":"-"}]`,
		"only,a header":                            `[{"_note":"only a header"}]`,
		"Sales\n,2025,2026\nEast,1,2":              `[{"A":"East","2025":1,"2026":2},{"_note":"Sales"}]`,
		"a,b\nx,1\n\ny,n/a\nz,2":                   `[{"a":"x","b":1},{"a":"y","b":"n/a"},{"a":"z","b":2}]`,
		"a,cost\nx,1\n\nParts\ncost,c\n2,y":        `[{"a":"x","cost":1},{"cost":2,"c":"y"},{"_note":"Parts"}]`,
	} {
		if got := read(t, "a.csv", text); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

// However a table is laid out, the cells of a column appear under its name and nowhere else.
func TestAColumnStaysUnderItsName(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		width, separator, padded := 2+r.IntN(6), []string{",", ";", "\t"}[r.IntN(3)], r.IntN(2) == 0
		secret, value := r.IntN(width), []string{"7777", "7777 yuan"}[r.IntN(2)]
		var lines []string
		add := func(cells ...string) {
			if padded {
				cells = append(cells, make([]string, width-len(cells))...)
			}
			lines = append(lines, strings.Join(cells, separator))
		}
		row := func(ours string, other func(int) string) {
			cells := make([]string, width)
			for x := range cells {
				cells[x] = other(x)
			}
			cells[secret] = ours
			add(cells...)
		}
		for range r.IntN(3) {
			add([][]string{{"Price list"}, {"Exported:", "2026-08-01"}, {"Owner:", "Li"}, {""}}[r.IntN(4)]...)
		}
		if secret > 0 && r.IntN(4) == 0 { // a total above the header
			row(value, func(int) string { return "" })
		}
		row("cost", func(x int) string { return fmt.Sprint("column ", x) })
		for range 2 + r.IntN(8) {
			for range r.IntN(4) / 3 * (1 + r.IntN(2)) {
				add("")
			}
			row(value, func(int) string { return []string{"", "12", "text", "n/a"}[r.IntN(4)] })
		}
		text := strings.Join(lines, "\n")
		doc, err := extract.Text("a.csv", text)
		var rows []map[string]any
		if err == nil {
			err = json.Unmarshal(doc.Data, &rows)
		}
		for _, row := range rows {
			delete(row, "cost")
		}
		if err != nil || doc.Title != "" || strings.Contains(fmt.Sprint(rows), "7777") || !strings.Contains(string(doc.Data), "7777") {
			t.Fatalf("%s\ngave %s, %v", text, doc.Data, err)
		}
	}
}

// In any layout of words, figures and gaps, a cell is read once, under a name that stands in or is merged over its own
// column. Only a name with nothing under it is lost.
func FuzzTables(f *testing.F) {
	f.Add("a\n\naaa\na00\na0\n\n\naa\n0a")
	f.Add("aa  a\n aaa\na000a")
	f.Add("aa\na0 aa\na0 a0\na0 a0")
	f.Fuzz(func(t *testing.T, layout string) {
		type place struct{ x, y int }
		const width, height = 8, 26
		places, text := map[string]place{}, "sep=,\n"
		for y, line := range strings.SplitN(layout, "\n", height) {
			cells := make([]string, width)
			for x, kind := range []byte(line[:min(len(line), width)]) {
				cells[x] = []string{fmt.Sprint(10_000 + 100*y + x), fmt.Sprintf("%c%c", 'a'+y, 'a'+x), ""}[kind%3] // as for 0, a and a space
				places[cells[x]] = place{x, y}
			}
			text += strings.Join(cells, ",") + "\n"
		}
		delete(places, "")
		doc, err := extract.Text("a.csv", text)
		if err != nil {
			t.Fatalf("%s\ngave %v", text, err)
		}
		values, notes := map[place]bool{}, ""
		var walk func(value string, names []string)
		walk = func(value string, names []string) {
			for key, member := range rawjson.Members(value) {
				if key == "_note" {
					notes += member
				} else {
					walk(member, append(names, key))
				}
			}
			if rawjson.IsContainer(value) {
				return
			}
			at, known := places[strings.Trim(value, `"`)]
			for i, name := range names {
				head, named := places[name]
				merged := head.x < at.x && i < len(names)-1
				known = known && (!named || head.x == at.x || merged)
			}
			if !known || values[at] {
				t.Fatalf("%s\nmisplaces %s in %s", text, value, doc.Data)
			}
			values[at] = true
		}
		if doc.Data != nil {
			walk(string(doc.Data), nil)
		}
		for cell, at := range places {
			if !values[at] && !strings.Contains(notes, cell) && (values[place{at.x - 1, at.y}] || values[place{at.x + 1, at.y}]) {
				t.Fatalf("%s\nloses %s in %s", text, cell, doc.Data)
			}
		}
	})
}
