package acl_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/rawjson"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func randomValue(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(5) == 0 {
		return strconv.Itoa(r.IntN(1000))
	}
	out := rawjson.Build([]string{rawjson.Object, rawjson.Object, rawjson.Array}[r.IntN(3)])
	for _, key := range []string{"a", "b", "z"} {
		if r.IntN(4) > 0 {
			out.Add(key, randomValue(r, depth-1))
		}
	}
	return out.Close()
}

// mutated changes, drops or replaces a few members.
func mutated(r *rand.Rand, value string) string {
	if r.IntN(10) == 0 {
		return randomValue(r, 2)
	} else if !rawjson.IsContainer(value) {
		return value
	}
	out := rawjson.Build(rawjson.Kind(value))
	for key, member := range rawjson.Members(value) {
		if r.IntN(10) > 0 {
			out.Add(key, mutated(r, member))
		}
	}
	return out.Close()
}

// leaves adds, by path, the scalars for which the cursor's verdict is as given.
func leaves(into map[string]string, cursor acl.Cursor, allowed bool, path, value string) map[string]string {
	if !rawjson.IsContainer(value) && cursor.Allowed() == allowed {
		into[path] = value
	}
	n := 0
	for key, member := range rawjson.Members(value) {
		if value[0] == '[' {
			key = strconv.Itoa(n)
		}
		leaves(into, cursor.Field(key), allowed, path+"/"+key, member)
		n++
	}
	return into
}

// scrambled drops the hidden fields, and gives the hidden items other values.
func scrambled(cursor acl.Cursor, value string) string {
	if !rawjson.IsContainer(value) {
		if cursor.Allowed() {
			return value
		}
		return "-1"
	}
	out, n := rawjson.Build(rawjson.Kind(value)), 0
	for key, member := range rawjson.Members(value) {
		if value[0] == '[' {
			key = strconv.Itoa(n)
		}
		if n++; value[0] == '[' || cursor.Field(key).Shows([]byte(member)) {
			out.Add(key, scrambled(cursor.Field(key), member))
		}
	}
	return out.Close()
}

func TestAWriteChangesOnlyWhatItMayAndLearnsNothing(t *testing.T) {
	applied, refused := 0, 0
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 2))
		specs := randomRules(r, []string{"allow", "deny", "deny", "read"}, []string{"a", "b", "0", "1", "*", "**"})
		for i, spec := range specs {
			specs[i] = strings.Replace(spec, " /", " /d/", 1)
		}
		a := agent(t, append(specs, "allow /")...)
		read, write, place := a.Read.Document("/d"), a.Write.Document("/d"), a.Place("/d", []*acl.Agent{a})
		stored := randomValue(r, 3)
		view := string(read.View([]byte(stored), false))
		if view == "" {
			continue
		}
		about := fmt.Sprintf("%q on %s", specs, stored)
		require.Equal(t, leaves(map[string]string{}, read, true, "", stored),
			withoutNulls(leaves(map[string]string{}, acl.AllPaths.Document("/d"), true, "", string(read.View([]byte(stored), true)))), about)
		same, err := place.Replace(stored, view)
		require.NoError(t, err, about)
		require.Equal(t, stored, same, about)

		value := mutated(r, view)
		about += " with " + value
		result, err := place.Replace(stored, value)
		if _, twin := place.Replace(scrambled(read, stored), value); !errors.Is(err, acl.ErrTaken) {
			require.Equal(t, fmt.Sprint(err), fmt.Sprint(twin), about)
		}
		if err != nil {
			refused++
			continue
		}
		applied++
		require.Equal(t, leaves(map[string]string{}, write, false, "", stored), leaves(map[string]string{}, write, false, "", result), about)
		require.ElementsMatch(t, slices.Collect(maps.Values(leaves(map[string]string{}, acl.AllPaths.Document("/d"), true, "", value))),
			slices.Collect(maps.Values(leaves(map[string]string{}, read, true, "", result))), about)
	}
	require.Greater(t, min(applied, refused), 100)
}

func withoutNulls(leaves map[string]string) map[string]string {
	maps.DeleteFunc(leaves, func(_, value string) bool { return value == "null" })
	return leaves
}

func TestAHiddenValueIsNotWrittenOver(t *testing.T) {
	agent, err := acl.NewAgent(&ambitv1.Agent{PathRules: []*ambitv1.PathRule{{Path: "/d/a/price", Permission: acl.Allow}}})
	require.NoError(t, err)
	_, err = agent.Place("/d", nil).Replace(`{"a":"hidden"}`, `{"a":{"price":1}}`)
	require.ErrorIs(t, err, acl.ErrTaken)
}
