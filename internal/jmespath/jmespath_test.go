package jmespath_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/internal/jmespath"
	"github.com/ambit-rag/ambit/internal/rawjson"
)

func run(ctx context.Context, query, data string) (string, error) {
	q, err := jmespath.Compile(query)
	if err != nil {
		return "", err
	}
	return q.Run(ctx, data)
}

const orders = `[{"z":"b","id":9007199254740993,"价格":0.1,"on":"2026-01-02","tags":["x","y"]},` +
	`{"z":"a","id":9007199254740992,"价格":0.20,"on":"2026-03-01","tags":["y"]}]`

var examples = map[string]string{
	"[1]":                               `{"z":"a","id":9007199254740992,"价格":0.20,"on":"2026-03-01","tags":["y"]}`,
	"[?id == `9007199254740993`].z":     `["b"]`,
	"max([].id)":                        `9007199254740993`,
	"sum([].id)":                        `18014398509481985`,
	`sum([]."价格")`:                      `0.3`,
	"[?on > '2026-02-01'].z":            `["a"]`,
	"[0].{z: z, a: id}":                 `{"z":"b","a":9007199254740993}`,
	"keys([0])":                         `["z","id","价格","on","tags"]`,
	"sort_by(@, &z)[].z | join('-', @)": `"a-b"`,
	"[].tags[] | length(@)":             `3`,
	"[::-1].z":                          `["a","b"]`,
	"[?contains(tags, 'x') && !gone].z": `["b"]`,
	"[-1].missing || 'none'":            `"none"`,
	"`{\"a\":1,\"b\":2}` == `{\"b\":2.0,\"a\":1}`": `true`,
}

func TestDigitsAndOrderAreKept(t *testing.T) {
	for query, want := range examples {
		got, err := run(t.Context(), query, orders)
		require.NoError(t, err, query)
		require.Equal(t, want, got, query)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	for query, want := range map[string]string{
		"[?id > 10]": "backticks", "[].价格": "double quotes", "[0": "ends too soon", "total(@)": "no function", "": "ends too soon",
		"length(`1`)": "but got number", "sort_by(@, z)": "&expression", "sum(`[1e999999999]`)": "too large",
	} {
		_, err := run(t.Context(), query, orders)
		require.ErrorContains(t, err, want, query)
	}
}

func TestACostlyQueryIsStopped(t *testing.T) {
	doubled := func(n int) string { return "@" + strings.Repeat("|[@,@]", n) }
	for _, query := range []string{
		doubled(60),
		"@" + strings.Repeat("|to_string([@])", 60),
		"to_string(@)" + strings.Repeat("|join(@,[@,@,@])", 30),
	} {
		_, err := run(t.Context(), query, orders)
		require.ErrorIs(t, err, jmespath.ErrCostly, query)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := run(ended, doubled(14)+strings.Repeat("|[]", 14), orders)
	require.ErrorIs(t, err, context.Canceled)
}

func TestTheSpecificationsOwnCases(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("AMBIT_TEST_DATA"), "jmespath", "*.json"))
	if len(files) == 0 {
		t.Skip("put the JMESPath compliance suite in $AMBIT_TEST_DATA/jmespath")
	}
	cases := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, group := range gjson.ParseBytes(text).Array() {
			given, _ := rawjson.Compact(group.Get("given").Raw)
			for _, c := range group.Get("cases").Array() {
				cases++
				t.Run(filepath.Base(file), func(t *testing.T) {
					query := c.Get("expression").Str
					if got, err := run(t.Context(), query, given); c.Get("error").Exists() {
						require.Error(t, err, query)
					} else if require.NoError(t, err, query); c.Get("result").Exists() {
						require.JSONEq(t, c.Get("result").Raw, got, query)
					}
				})
			}
		}
	}
	t.Logf("%d cases", cases)
}

func FuzzAResultIsJSON(f *testing.F) {
	for query := range examples {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		if got, err := run(t.Context(), query, orders); err == nil {
			compact, err := rawjson.Compact(got)
			require.NoError(t, err, got)
			require.Equal(t, compact, got)
			// It means the same as part of a longer query, unless that is over a limit.
			for longer, want := range map[string]string{"@ | (%s) | @": got, "[(%s)][0]": got, "(%s) == (%[1]s)": "true", "to_string([(%s)])": rawjson.Of("[" + got + "]")} {
				if longer = fmt.Sprintf(longer, query); len(longer) <= jmespath.MaxQueryBytes && len(got) < 1<<16 {
					result, err := run(t.Context(), longer, orders)
					if !errors.Is(err, jmespath.ErrCostly) {
						require.NoError(t, err, longer)
						require.Equal(t, want, result, longer)
					}
				}
			}
		}
	})
}
