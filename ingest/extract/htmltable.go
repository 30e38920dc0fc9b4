package extract

import "golang.org/x/net/html"

// table repeats a cell in each row that it spans.
func (f *flow) table(table *html.Node) {
	type merged struct {
		content     cell
		span, until int
	}
	var rows [][]cell
	for group := range table.ChildNodes() {
		if group.Data == "caption" && !hidden(group.Attr) {
			f.out.add(f.blocks(group)...)
			continue
		}
		above := map[int]merged{} // by column
		for tr := range group.ChildNodes() {
			if tr.Type != html.ElementNode || tr.Data != "tr" || hidden(tr.Attr) || hidden(group.Attr) {
				continue
			}
			var row []cell
			repeat := func() {
				for m := above[len(row)]; m.until > len(rows) && f.out.err() == nil; m = above[len(row)] {
					row = f.out.place(row, m.content, m.span)
				}
			}
			for td := range tr.ChildNodes() {
				if td.Type == html.ElementNode && (td.Data == "td" || td.Data == "th") && !hidden(td.Attr) {
					repeat()
					m := merged{f.blocks(td), number(attribute(td, "colspan")), len(rows) + number(attribute(td, "rowspan"))}
					above[len(row)] = m
					row = f.out.place(row, m.content, m.span)
				}
			}
			repeat()
			rows = append(rows, row)
		}
	}
	f.out.table(rows)
}
