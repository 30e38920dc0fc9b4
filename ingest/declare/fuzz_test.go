package declare_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/ingest/declare"
)

// Whatever stands around our lines, they are obeyed or the text is refused. Only quoting makes them mere text.
func FuzzFrontMatter(f *testing.F) {
	f.Add("---\ntitle: &a A\ntags: [*a, b]", "  sections:\n  - {heading: A, deny_users: li}\n  metadata: {k: v}\n---\nBody")
	f.Add("+++\na = 1\n+++", "...")
	f.Add("\uFEFF--- \r\nProse.\r\n---", "")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := strings.ToValidUTF8(before[:min(len(before), 2000)]+"\nambit:\n  access_groups: [legal]\n"+after, "")
		front, err := declare.FrontMatter("/a.md", text)
		if err != nil {
			return
		}
		require.True(t, strings.HasSuffix(text, front.Body))
		if !strings.ContainsAny(before, "\"'`~") {
			require.Equal(t, []string{"legal"}, front.Fields.GetAccess().GetAccessGroups())

		}
	})
}

// Whatever is accepted gives a list, and the same one under the ambit key of front matter.
func FuzzAccessFile(f *testing.F) {
	f.Add("access_groups: &a [legal，007]\ndeny_users: li; wang\nwrite_groups: *a")
	f.Add("access:\n  公开: 是\n  deny_groups: [x]")
	f.Fuzz(func(t *testing.T, text string) {
		access, err := declare.AccessFile([]byte(text))
		if err != nil {
			return
		}
		require.NotNil(t, access)
		plain, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(access)
		require.NoError(t, err)
		if front, err := declare.FrontMatter("/a.md", "---\nambit: "+string(plain)+"\n---\n"); err == nil {
			require.True(t, proto.Equal(access, front.Fields.Access), "%v became %v", access, front.Fields.Access)
		}
	})
}
