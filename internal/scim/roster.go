package scim

import (
	"regexp"
	"slices"
	"strings"
)

// roster holds changes to a group's members: by SCIM id, the element of one who joins, or nil for one who leaves.
type roster map[string]any

var oneMember = regexp.MustCompile(`^members\[value eq "([0-9a-z]+)"\]$`)

// note takes in an operation if all that it does is to add or remove members by id, and reports whether it did.
func (r roster) note(op operation) bool {
	joins := strings.EqualFold(op.Op, opAdd)
	if !joins && !strings.EqualFold(op.Op, opRemove) {
		return false
	}
	if named := oneMember.FindStringSubmatch(op.Path); named != nil && !joins {
		r[named[1]] = nil
		return true
	}
	if op.Path != "members" {
		return false
	}
	value, _ := groups.root.sub("members").clean(op.Value) // nil if it is malformed
	elements := list(value)
	if len(elements) == 0 || slices.ContainsFunc(elements, func(element any) bool { return text(element.(object), "value") == "" }) {
		return false
	}
	for _, element := range elements {
		if r[identity(element)] = nil; joins {
			r[identity(element)] = element
		}
	}
	return true
}

// apply makes the changes in a group, and forgets them.
func (r roster) apply(group object) {
	if len(r) == 0 {
		return
	}
	members := slices.DeleteFunc(list(group["members"]), func(element any) bool {
		_, changes := r[identity(element)]
		return changes
	})
	for _, element := range r {
		if element != nil {
			members = append(members, element)
		}
	}
	group["members"] = members
	clear(r)
}
