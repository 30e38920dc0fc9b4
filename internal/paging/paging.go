// Package paging cuts ordered listings into pages.
package paging

import (
	"encoding/base64"
	"iter"

	"github.com/ambit-rag/ambit/internal/fault"
)

// MaxSize is the default size of a page, and the greatest.
const MaxSize = 1000

// Request is any request for a page.
type Request interface {
	GetPageSize() int32
	GetPageToken() string
}

// ErrToken refuses a token that cannot be read.
var ErrToken = fault.Invalid("page_token is not one that this server gave")

// From returns the token of the page that starts at a key.
func From(key string) string { return base64.RawURLEncoding.EncodeToString([]byte(key)) }

// Key returns the key in a token of From's. That of "" is "".
func Key(token string) (string, error) {
	key, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return "", ErrToken
	}
	return string(key), nil
}

// Page returns the requested page and the token of the next, if there is one. from yields the items whose key is not
// less than a start, in order of key. A token holds the key of an item that from has yielded.
func Page[T any](request Request, from func(start string) iter.Seq2[string, T]) (page []T, next string, err error) {
	start, err := Key(request.GetPageToken())
	if err != nil {
		return nil, "", err
	}
	size := int(request.GetPageSize())
	if size <= 0 || size > MaxSize {
		size = MaxSize
	}
	for key, item := range from(start) {
		if len(page) == size {
			return page, From(key), nil
		}
		page = append(page, item)
	}
	return page, "", nil
}
