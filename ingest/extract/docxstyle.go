package extract

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/internal/office"
)

// wordStyles are a document's styles by id.
type wordStyles map[string]*office.Node

func readStyles(p *office.Package, part string) (wordStyles, error) {
	root, err := p.Root(part, "styles")
	styles := wordStyles{}
	for style := range root.All("style") {
		styles[style.Attr("styleId")] = style
	}
	return styles, err
}

// longestChain bounds the styles that are based on one another.
const longestChain = 10

// hides reports whether a run's format, or else a style or those that it is based on, hides text. Where none speaks
// of it, the answer is otherwise.
func (s wordStyles) hides(format *office.Node, id string, otherwise bool) bool {
	for range longestChain {
		if vanish := format.Child("vanish"); vanish != nil {
			return switchedOn(vanish)
		}
		if id == "" {
			break
		}
		format, id = s[id].Child("rPr"), s[id].Child("basedOn").Attr("val")
	}
	return otherwise
}

// paragraphStyle is what a paragraph's format says about its role.
type paragraphStyle struct {
	outline         int // its heading level, or 0
	title, contents bool
	list            string
	level           int // in the list
}

// resolve follows a paragraph's properties up through its styles. Built-in styles have English names in every
// language of Word; their ids do not.
func (s wordStyles) resolve(properties *office.Node) (style paragraphStyle) {
	const bodyText = 9
	var outline, list, level string
	id := properties.Child("pStyle").Attr("val")
	style.title = strings.EqualFold(cmp.Or(s[id].Child("name").Attr("val"), id), "title")
	for range longestChain {
		outline = cmp.Or(outline, properties.Child("outlineLvl").Attr("val"))
		list = cmp.Or(list, properties.Child("numPr", "numId").Attr("val"))
		level = cmp.Or(level, properties.Child("numPr", "ilvl").Attr("val"))
		if id == "" {
			break
		}
		name := strings.ToLower(cmp.Or(s[id].Child("name").Attr("val"), id))
		if rank, ok := strings.CutPrefix(name, "heading"); ok && outline == "" && number(rank) > 0 {
			outline = strconv.Itoa(number(rank) - 1)
		}
		style.contents = style.contents || strings.HasPrefix(name, "toc ")
		properties, id = s[id].Child("pPr"), s[id].Child("basedOn").Attr("val")
	}
	if n := number(outline); outline != "" && 0 <= n && n < bodyText {
		style.outline = n + 1
	} else if style.title {
		style.outline = 1
	}
	style.list, style.level = list, min(max(number(level), 0), listLevels-1)
	return style
}

// number returns 0 for anything but a number.
func number(text string) int {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int(n)
}

const listLevels = 9

// wordNumbering counts the paragraphs of each list. Word stores no "3.2" or "第十条", yet people cite clauses by them.
type wordNumbering map[string]*wordList

type wordList struct {
	levels   [listLevels]*office.Node
	counts   *[listLevels]int // items so far; lists of one definition go on counting together
	restarts [listLevels]*office.Node
}

func readNumbering(p *office.Package, part string) (wordNumbering, error) {
	root, err := p.Root(part, "numbering")
	definitions, lists := map[string]wordList{}, wordNumbering{}
	for n := range root.All("abstractNum", "num") {
		list := definitions[n.Child("abstractNumId").Attr("val")]
		if n.Name == "abstractNum" || list.counts == nil {
			list = wordList{counts: new([listLevels]int)}
		}
		for level := range n.All("lvl", "lvlOverride") {
			if i := level.Int("ilvl"); i >= 0 && i < listLevels && level.Name == "lvl" {
				list.levels[i] = level
			} else if i >= 0 && i < listLevels {
				list.levels[i], list.restarts[i] = cmp.Or(level.Child("lvl"), list.levels[i]), level.Child("startOverride")
			}
		}
		if n.Name == "num" {
			lists[n.Attr("numId")] = &list
		} else {
			definitions[n.Attr("abstractNumId")] = list
		}
	}
	return lists, err
}

// next counts a paragraph and returns its label with a space after it, or "".
func (n wordNumbering) next(id string, level int) string {
	const longestLabel = 100
	list := n[id]
	if list == nil || list.levels[level] == nil {
		return ""
	}
	start := func(level int) int { return list.levels[level].Child("start").Int("val") }
	if restart := list.restarts[level]; restart != nil {
		list.counts[level], list.restarts[level] = restart.Int("val")-start(level), nil
	}
	list.counts[level]++
	clear(list.counts[level+1:])
	label := list.levels[level].Child("lvlText").Attr("val")
	if list.levels[level].Child("numFmt").Attr("val") == "bullet" || len(label) > longestLabel {
		return "- "
	}
	for i := range level + 1 {
		format := list.levels[i].Child("numFmt").Attr("val")
		if list.levels[level].Child("isLgl") != nil {
			format = "decimal"
		}
		if i < level && list.counts[i] == 0 {
			list.counts[i] = 1
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral(start(i)+list.counts[i]-1, format))
	}
	return strings.TrimLeft(label+" ", " ")
}

func numeral(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 999:
	case strings.HasPrefix(format, "upper"):
		return strings.ToUpper(numeral(n, "lower"+format[len("upper"):]))
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case format == "lowerRoman":
		digit := func(d int, one, five, ten string) string {
			return strings.NewReplacer("i", one, "v", five, "x", ten).Replace(strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[d])
		}
		return digit(n/100, "c", "d", "m") + digit(n/10%10, "x", "l", "c") + digit(n%10, "i", "v", "x")
	case format == "decimalZero":
		return fmt.Sprintf("%02d", n)
	case strings.Contains(format, "Counting"):
		return chineseNumeral(n)
	case strings.HasPrefix(format, "decimalEnclosedCircle") && n <= 20:
		return string('①' + rune(n-1))
	}
	return strconv.Itoa(n)
}

// chineseNumeral spells 1 to 999.
func chineseNumeral(n int) string {
	digits := strings.Split("零一二三四五六七八九", "")
	text := digits[n/100] + "百" + digits[n/10%10] + "十" + digits[n%10]
	return strings.Trim(strings.NewReplacer("零百一十", "十", "零百", "", "零十", "零").Replace(text), "零")
}
