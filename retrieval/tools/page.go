package tools

import (
	"strconv"

	"google.golang.org/grpc/codes"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/paging"
	"github.com/ambit-rag/ambit/internal/rawjson"
)

const (
	// maxEntries is how many members or entries a page may have.
	maxEntries = paging.MaxSize
	// maxMember keeps a page within the 4 MiB that gRPC clients accept by default.
	maxMember = 3 << 20
)

func tooLarge(format string, args ...any) error {
	return fault.New(codes.ResourceExhausted, format, args...)
}

// page answers with a page of a container's members or of a string's text. atPath says that the members are those at
// the request's path, so that each can be read by its own.
func (q *reading) page(value string, atPath bool) error {
	return q.pageShaped(value, atPath, func(member string) string { return member })
}

// pageShaped is page with each member as shape leaves it.
func (q *reading) pageShaped(value string, atPath bool, shape func(member string) string) (err error) {
	if value[0] == '"' {
		q.Data, q.NextPageToken, err = paging.Text(rawjson.Text(value), q.token)
		q.Data = rawjson.Of(q.Data)
		return err
	}
	first, err := paging.Place(value, q.token)
	if q.Data = value; err != nil || !rawjson.IsContainer(value) {
		return err
	}
	var positions []int32
	if atPath && q.value != nil {
		positions = q.value.Positions()
	}
	out, n := rawjson.Build(rawjson.Kind(value)), 0
	for key, member := range rawjson.Members(value) {
		if n >= first {
			member = shape(member)
		}
		if n > first && (n-first == maxEntries || (len(member) <= maxMember && out.Len()+len(member) > paging.Bytes)) {
			q.NextPageToken = paging.Token(value, n)
			break
		}
		if n++; n <= first {
			continue
		}
		if positions != nil {
			key = strconv.Itoa(int(positions[n-1]))
		} else if value[0] == '[' {
			key = strconv.Itoa(n - 1)
		}
		if len(member) > maxMember && !atPath {
			return tooLarge("a member of the result has more than %d bytes: ask for less of it, or for it alone", maxMember)
		}
		out.Add(key, q.fitted(acl.Join(q.path, key), member))
	}
	if agent := q.gate.Principal.Agent; positions != nil && (agent.Has(acl.ToolUpdate) || agent.Has(acl.ToolDelete)) {
		q.Positions = positions[min(first, n):n]
	}
	q.Data = out.Close()
	return nil
}

// fitted returns the value at a path, or null if no page can hold it.
func (q *reading) fitted(path, value string) string {
	if len(value) <= maxMember {
		return value
	}
	q.TooLarge = append(q.TooLarge, path)
	return rawjson.Null
}
