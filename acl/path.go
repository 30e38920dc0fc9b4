// Package acl decides who may see what. It is pure: it reads no clock and does no I/O.
//
// The policy is written once, as a filter.Expr over the labels of Describe. Indexes use that expression to fill pages
// and the gate uses it to check them.
package acl

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Limits on names.
const (
	MaxPathBytes = 1024
	MaxDepth     = 32
	MaxIDBytes   = 256
)

// Root is the folder that holds everything.
const Root = "/"

// CleanPath returns the one spelling of a document's or folder's path: NFC, with no trailing slash. It refuses what
// could be read in two ways. Percent signs are ordinary characters.
func CleanPath(path string) (string, error) {
	path, err := cleanSegments(path)
	for _, segment := range Segments(path) {
		if segment == anyOne || segment == anyRun {
			return "", fmt.Errorf("path %q has a wildcard, which only a rule may have", path)
		}
	}
	return path, err
}

func cleanSegments(path string) (string, error) {
	if len(path) <= 4*MaxPathBytes { // the limit is on the one spelling, which may be shorter or longer
		path = norm.NFC.String(path)
	}
	switch {
	case len(path) > MaxPathBytes:
		return "", fmt.Errorf("a path may have at most %d bytes", MaxPathBytes)
	case !strings.HasPrefix(path, "/"):
		return "", fmt.Errorf("path %q must start with /", path)
	case !printable(path):
		return "", fmt.Errorf("path %q has a control character or is not UTF-8", path)
	case strings.Contains(path, "//"):
		return "", fmt.Errorf("path %q has a doubled slash", path)
	case path == Root:
		return path, nil
	}
	path = strings.TrimSuffix(path, "/")
	segments := Segments(path)
	if len(segments) > MaxDepth {
		return "", fmt.Errorf("a path may have at most %d segments", MaxDepth)
	}
	for _, segment := range segments {
		if segment == "." || segment == ".." {
			return "", fmt.Errorf("path %q has a %q segment: write the path in full", path, segment)
		}
	}
	return path, nil
}

// CleanID returns the one spelling of a user, group, agent or scope value: NFC, with no space around it.
func CleanID(id string) (string, error) {
	id = norm.NFC.String(strings.TrimSpace(id))
	switch {
	case id == "":
		return "", errors.New("an id cannot be empty")
	case len(id) > MaxIDBytes:
		return "", fmt.Errorf("an id may have at most %d bytes", MaxIDBytes)
	case !printable(id):
		return "", fmt.Errorf("id %q has a control character or is not UTF-8", id)
	}
	return id, nil
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// Segments splits a clean path. The root has none.
func Segments(path string) []string {
	if len(path) <= len(Root) {
		return nil
	}
	return strings.Split(path[1:], "/")
}

// Within reports whether path is folder or lies beneath it.
func Within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == Root)
}

// Folders yields the folders above a clean path, nearest first and the root last.
func Folders(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := path; len(rest) > len(Root); {
			rest = rest[:max(strings.LastIndexByte(rest, '/'), len(Root))]
			if !yield(rest) {
				return
			}
		}
	}
}
