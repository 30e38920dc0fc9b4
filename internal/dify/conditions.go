package dify

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/internal/dates"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
)

const maxConditions = 32

type conditions struct {
	Join string      `json:"logical_operator"`
	All  []condition `json:"conditions"`
}

type condition struct {
	Name     string `json:"name"`
	Operator string `json:"comparison_operator"`
	Value    any    `json:"value"`
}

var opposites = map[string]string{"not contains": "contains", "is not": "is", "not in": "in", "not empty": "empty"}

// expr turns each condition into the list of stored values that meet it, so that it applies before ranking. A document
// that lacks a name has the empty value.
func (cs conditions) expr(tenant *state.Tenant) (filter.Expr, error) {
	join := map[string]func(...filter.Expr) filter.Expr{"and": filter.And, "or": filter.Or}[cmp.Or(cs.Join, "and")]
	if join == nil || len(cs.All) > maxConditions {
		return filter.Nothing(), fault.Invalid("metadata_condition takes up to %d conditions, joined by and or by or", maxConditions)
	}
	if len(cs.All) == 0 {
		return filter.Everything(), nil
	}
	var zone *time.Location
	stored := map[string][]string{}
	tenant.Read(func(s *state.State, _ int64) {
		zone = s.Zone
		for _, c := range cs.All {
			stored[c.Name] = slices.Collect(s.MetadataValues(c.Name))
		}
	})
	each := make([]filter.Expr, len(cs.All))
	for i, c := range cs.All {
		meets, err := c.test(zone)
		if err != nil {
			return filter.Nothing(), fault.Invalid("the condition on %q: %v", c.Name, err)
		}
		var exceptions []string
		for _, value := range stored[c.Name] {
			if meets(value) != meets("") {
				exceptions = append(exceptions, value)
			}
		}
		if each[i] = acl.HasMetadata(c.Name, exceptions...); meets("") {
			each[i] = filter.Not(each[i])
		}
	}
	return join(each...), nil
}

func text(value any) string {
	if number, is := value.(float64); is {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func (c condition) test(zone *time.Location) (func(string) bool, error) {
	want := text(c.Value)
	number := func(s string) (float64, error) { return strconv.ParseFloat(strings.TrimSpace(s), 64) }
	// Dify sends its own times as Unix seconds.
	moment := func(s string) (float64, error) {
		t, _, err := dates.Parse(s, zone)
		if seconds, notNumber := number(s); err != nil && notNumber == nil {
			return seconds, nil
		}
		return float64(t.Unix()), err
	}
	ordered := func(read func(string) (float64, error), orders ...int) (func(string) bool, error) {
		bound, err := read(want)
		return func(s string) bool {
			value, err := read(s)
			return err == nil && slices.Contains(orders, cmp.Compare(value, bound))
		}, err
	}
	if opposite := opposites[c.Operator]; opposite != "" {
		meets, err := condition{c.Name, opposite, c.Value}.test(zone)
		return func(s string) bool { return !meets(s) }, err
	}
	if orders := map[string][]int{"=": {0}, "≠": {-1, 1}, ">": {1}, "<": {-1}, "≥": {0, 1}, "≤": {-1, 0}}[c.Operator]; orders != nil {
		return ordered(number, orders...)
	}
	switch c.Operator {
	case "contains":
		return func(s string) bool { return strings.Contains(s, want) }, nil
	case "start with":
		return func(s string) bool { return strings.HasPrefix(s, want) }, nil
	case "end with":
		return func(s string) bool { return strings.HasSuffix(s, want) }, nil
	case "is":
		return func(s string) bool { return s == want }, nil
	case "empty":
		return func(s string) bool { return s == "" }, nil
	case "in":
		list, isList := c.Value.([]any)
		for item := range strings.SplitSeq(want, ",") {
			if !isList {
				list = append(list, strings.TrimSpace(item))
			}
		}
		return func(s string) bool { return slices.ContainsFunc(list, func(item any) bool { return text(item) == s }) }, nil
	case "before":
		return ordered(moment, -1)
	case "after":
		return ordered(moment, 1)
	}
	return nil, fmt.Errorf("there is no operator %q", c.Operator)
}
