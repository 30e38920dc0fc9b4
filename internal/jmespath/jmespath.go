// Package jmespath runs JMESPath queries on JSON text. Unlike a library that decodes into maps and floats, it keeps
// every digit and the order of keys, and it stops a query that takes too much work or memory.
//
// Beyond the specification, < and its kin also compare strings, so that dates can be filtered.
package jmespath

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/internal/rawjson"
)

// Limits on one query. They count work, not time, so the same query on the same data always ends the same way.
const (
	MaxQueryBytes = 4096
	maxRead       = 1 << 30
	maxMade       = 128 << 20
	// stepCost is what one step counts for, in bytes read.
	stepCost = 100
)

// ErrCostly ends the error of a query that has reached a limit.
var ErrCostly = errors.New("run it on a narrower path, or ask for less")

const null = "null"

// Query is a compiled expression, or a part of one.
type Query func(m *machine, value string) string

// failure carries an error up from the depths of a parse or a run.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

// Run returns the query's result for a compact JSON value.
func (q Query) Run(ctx context.Context, value string) (result string, err error) {
	defer catch(&err)
	return (&machine{ctx: ctx}).run(q, value), nil
}

// machine counts what one run has used.
type machine struct {
	ctx        context.Context
	read, made int
}

func (m *machine) spend(read, made int) {
	before := m.read
	switch m.read, m.made = m.read+read+stepCost, m.made+made; {
	case m.read > maxRead:
		fail("it reads more than %d GiB, counting each step: %w", maxRead>>30, ErrCostly)
	case m.made > maxMade:
		fail("it builds more than %d MiB: %w", maxMade>>20, ErrCostly)
	case before>>22 != m.read>>22 && m.ctx.Err() != nil:
		panic(failure{m.ctx.Err()})
	}
}

func (m *machine) run(q Query, value string) string {
	m.spend(0, 0)
	return q(m, value)
}

// members returns a container's values and, for an object, their keys.
func (m *machine) members(value string) (keys, values []string) {
	for key, member := range rawjson.Members(value) {
		m.spend(len(key)+len(member), 32)
		if values = append(values, member); value[0] == '{' {
			keys = append(keys, key)
		}
	}
	return keys, values
}

func (m *machine) items(value string) []string {
	_, values := m.members(value)
	return values
}

func (m *machine) build(kind string, keys, values []string) string {
	for _, all := range [][]string{keys, values} {
		for _, text := range all {
			m.spend(0, len(text)+2)
		}
	}
	out := rawjson.Build(kind)
	for i, value := range values {
		if kind == rawjson.Object {
			m.spend(4*stepCost, 0)
			out.Add(keys[i], value)
		} else {
			out.Add("", value)
		}
	}
	return out.Close()
}

func (m *machine) array(items []string) string { return m.build(rawjson.Array, nil, items) }

func (m *machine) text(value string) string {
	m.spend(len(value), 0)
	return rawjson.Text(value)
}

func (m *machine) quote(text string) string {
	m.spend(4*(stepCost+len(text)), 2*len(text))
	return rawjson.Of(text)
}

func truthy(value string) bool {
	return value != null && value != "false" && value != `""` && value != "[]" && value != "{}"
}

// exact returns a number as a fraction.
func (m *machine) exact(number string) *big.Rat {
	m.spend(20*stepCost, 0)
	near, _ := strconv.ParseFloat(number[:min(len(number), 200)], 64)
	if len(number) > 200 || math.IsInf(near, 0) {
		fail("a number is too large to compute with")
	}
	exact := new(big.Rat)
	if near != 0 {
		exact.SetString(number)
	}
	return exact
}

func decimal(exact *big.Rat) string {
	if digits, finite := exact.FloatPrec(); finite {
		return exact.FloatString(digits)
	}
	near, _ := exact.Float64()
	return strconv.FormatFloat(near, 'g', -1, 64)
}

// compare orders two numbers or two strings.
func (m *machine) compare(a, b string) int {
	m.spend(len(a)+len(b), 0)
	if a == b {
		return 0
	}
	if a[0] == '"' {
		return strings.Compare(rawjson.Text(a), rawjson.Text(b))
	}
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	if x != y {
		return cmp.Compare(x, y)
	}
	return m.exact(a).Cmp(m.exact(b))
}

func ordered(a, b string) bool {
	kind := rawjson.Kind(a)
	return kind == rawjson.Kind(b) && (kind == rawjson.Number || kind == rawjson.String)
}

func (m *machine) equal(a, b string) bool {
	switch m.spend(min(len(a), len(b)), 0); {
	case ordered(a, b):
		return m.compare(a, b) == 0
	case a == b || a[0] != b[0] || !rawjson.IsContainer(a):
		return a == b
	}
	keys, these := m.members(a)
	those := m.items(b)
	if len(these) != len(those) {
		return false
	}
	for i, this := range these {
		that := those[i]
		if keys != nil {
			that = m.field(b, keys[i])
		}
		if that == "" || !m.equal(this, that) {
			return false
		}
	}
	return true
}

// field returns an object's last member with a key, or "".
func (m *machine) field(object, name string) (found string) {
	if object[0] == '{' {
		for key, member := range rawjson.Members(object) {
			if m.spend(len(key)+len(member)-stepCost*3/4, 0); key == name {
				found = member
			}
		}
	}
	return found
}
