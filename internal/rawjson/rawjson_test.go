package rawjson_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/rawjson"
)

func rebuilt(value string) string {
	switch kind := rawjson.Kind(value); kind {
	case rawjson.String:
		return rawjson.Of(rawjson.Text(value))
	case rawjson.Object, rawjson.Array:
		out := rawjson.Build(kind)
		for key, member := range rawjson.Members(value) {
			out.Add(key, rebuilt(member))
		}
		return out.Close()
	}
	return value
}

// A value that is taken apart and put together has the same tokens, as encoding/json reads them.
func FuzzRebuild(f *testing.F) {
	f.Add(`{"a\\\"": [1.10, -2e+3, null, "\u9000\ud83d\ude00"], "": {"a": true, "a": []}}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := rawjson.Compact(strings.ToValidUTF8(text, ""))
		if err != nil {
			return
		}
		tokens := func(value string) (all []json.Token) {
			decoder := json.NewDecoder(strings.NewReader(value))
			decoder.UseNumber()
			for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
				all = append(all, token)
			}
			return all
		}
		require.Equal(t, tokens(value), tokens(rebuilt(value)))
	})
}
