package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A call is repeated this often, unless that takes longer than patience. A first one may be slow for filling a cache, so
// it stands alone only if it takes five times that.
const (
	repeats  = 15
	patience = 150 * time.Millisecond
)

var failure = regexp.MustCompile(`"error": ?"[^"]`)

// feature is a row of the table. It has either a call, which gets a new number each time, or a step of its own.
type feature struct {
	name string
	call func(w *world, n int) call
	step func(w *world) cost
}

func timeFeatures(wanted *regexp.Regexp) {
	chosen := slices.DeleteFunc(features(), func(f feature) bool { return !wanted.MatchString(f.name) })
	if len(chosen) == 0 {
		return
	}
	small, large := newWorld(100), newWorld(*documents)
	fmt.Printf("Milliseconds, and in brackets the server's CPU time, at N = %d → N = %d.\n", small.size, large.size)
	header("Feature", "gRPC", "HTTP", "MCP", "CLI")
	row("Load N documents", small.loaded.String()+" → "+large.loaded.String(), "", "", "")
	for _, f := range chosen {
		cells := []string{f.name}
		for i, through := range ways {
			cell := ""
			if f.step != nil && i == 0 {
				cell = f.step(small).String() + " → " + f.step(large).String()
			} else if f.call != nil {
				if first, offered := small.time(f, through); offered {
					second, _ := large.time(f, through)
					cell = first.String() + " → " + second.String()
				}
			}
			cells = append(cells, cell)
		}
		row(cells...)
	}
	discard(small.Server)
	discard(large.Server)
}

// time returns the median cost of a feature through one interface, if that offers it.
func (w *world) time(f feature, through way) (_ cost, offered bool) {
	var costs []cost
	for spent := time.Duration(0); len(costs) < repeats && (spent < patience || (len(costs) == 1 && spent < 5*patience)); spent += costs[len(costs)-1].wall {
		w.calls++
		c := f.call(w, w.calls)
		step := through(cmp.Or(c.in, w), c)
		if step == nil {
			return cost{}, false
		}
		if len(costs) == 0 {
			settle(w.Server, 10*time.Millisecond)
		}
		var answer func() string
		costs = append(costs, measure(w.Server, func() { answer = step() }))
		if text := answer(); !strings.Contains(text, c.want) || failure.MatchString(text) {
			check(fmt.Errorf("%s: the answer lacks %q, or tells of a failure: %.500s", f.name, c.want, text))
		}
	}
	return median(costs), true
}

func median(costs []cost) (middle cost) {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	middle.wall = costs[(len(costs)-1)/2].wall
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	middle.cpu = costs[(len(costs)-1)/2].cpu
	return middle
}
