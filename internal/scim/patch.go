package scim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	opAdd     = "add"
	opReplace = "replace"
	opRemove  = "remove"
)

// operation is one step of a PATCH.
type operation struct {
	Op, Path string
	Value    any
}

// maxOperations bounds those in a PATCH that each go through the whole resource, while the tenant's writers wait.
const maxOperations = 1000

// patchAll applies operations in order. Providers send one for each member who joins or leaves, so a run of those
// takes one pass over the group.
func (k *kind) patchAll(resource object, ops []operation) error {
	changes, others := roster{}, 0
	for _, op := range ops {
		if k == groups && changes.note(op) {
			continue
		}
		if others++; others > maxOperations {
			return invalid("tooMany", "a PATCH may have %d operations, besides those that add or remove members by id: split it", maxOperations)
		}
		changes.apply(resource)
		if err := k.patch(resource, op); err != nil {
			return err
		}
	}
	changes.apply(resource)
	return nil
}

// patch applies an operation to a resource.
func (k *kind) patch(resource object, op operation) error {
	if op.Op = strings.ToLower(op.Op); op.Op != opAdd && op.Op != opReplace && op.Op != opRemove {
		return invalid("invalidSyntax", "op is %q, but must be add, replace or remove", op.Op)
	}
	if op.Path != "" {
		return k.patchPath(resource, op)
	}
	values, isObject := op.Value.(object)
	if !isObject || op.Op == opRemove {
		return invalid("noTarget", "a remove needs a path, and any other operation a path or an object as its value")
	}
	for _, path := range slices.Sorted(maps.Keys(values)) {
		if err := k.patchPath(resource, operation{op.Op, path, values[path]}); err != nil {
			return err
		}
	}
	return nil
}

func (k *kind) patchPath(resource object, op operation) (err error) {
	path, filter, filtered := strings.Cut(op.Path, "[")
	if end := strings.LastIndexByte(filter, ']'); end >= 0 {
		path, filter = path+filter[end+1:], filter[:end]
	} else if filtered {
		return invalid("invalidPath", "the path %q lacks a ]", op.Path)
	}
	steps := k.root.steps(path)
	switch {
	case steps == nil && op.Op == opRemove && k == groups:
		return unknown("invalidPath", path)
	case steps != nil && op.Op == opRemove && steps[0].name == k.title:
		return invalid("mutability", "%s is required, and cannot be removed", k.title)
	case steps == nil || steps[0].generated:
		// Providers send attributes of their own, and refusing one would hold up a deactivation that came with it.
		return nil
	}
	parent := resource
	for ; len(steps) > 1 && !steps[0].many; steps = steps[1:] {
		if parent[steps[0].name] == nil {
			parent[steps[0].name] = object{}
		}
		parent = parent[steps[0].name].(object)
	}
	a, chosen := steps[0], condition{holds: func(object) bool { return true }}
	switch {
	case filtered && !a.many:
		return invalid("invalidPath", "%s has one value, so it takes no filter", a.name)
	case filtered:
		if chosen, err = parseFilter(a, filter); err != nil {
			return err
		}
	case len(steps) == 1:
		return op.set(parent, a)
	}
	return op.setChosen(parent, a, chosen, steps[1:])
}

// set applies the operation to a whole attribute.
func (op operation) set(parent object, a *attribute) error {
	if op.Op == opRemove && (op.Value == nil || !a.many) {
		delete(parent, a.name)
		return nil
	}
	value, err := a.clean(op.Value)
	if err != nil {
		return err
	}
	switch old, isObject := parent[a.name].(object); {
	case a.many && op.Op != opReplace:
		// Entra names the members to remove in the value. To take that for "remove the attribute" would empty the group.
		named := map[string]bool{}
		for _, element := range list(value) {
			named[identity(element)] = true
		}
		if op.Op == opRemove && len(list(op.Value)) > 0 && (value == nil || (a.name == "members" && len(reach(value, a.steps("value"))) == 0)) {
			return invalid("invalidValue", "the value does not say which of the %s to remove", a.name)
		}
		kept := slices.DeleteFunc(list(parent[a.name]), func(element any) bool { return named[identity(element)] })
		if parent[a.name] = kept; op.Op == opAdd {
			parent[a.name] = append(kept, list(value)...)
		}
	case isObject && value != nil:
		merge(old, value)
	case value != nil || op.Op == opReplace:
		parent[a.name] = value
	}
	return nil
}

// setChosen applies the operation to the elements of a list that meet a condition, or to a sub-attribute of them.
func (op operation) setChosen(parent object, a *attribute, chosen condition, sub []*attribute) error {
	elements, holds := list(parent[a.name]), func(element any) bool { return chosen.holds(element.(object)) }
	switch {
	case op.Op == opRemove && len(sub) == 0:
		parent[a.name] = slices.DeleteFunc(elements, holds)
		return nil
	case op.Op != opRemove && !slices.ContainsFunc(elements, holds):
		// Entra sets emails[type eq "work"].value whether or not there is such an element.
		made := object{}
		if merge(made, chosen.equal); len(sub) == 0 || !chosen.holds(made) {
			return invalid("noTarget", "nothing matches %s", op.Path)
		}
		elements = append(elements, made)
		parent[a.name] = elements
	}
	for _, element := range elements {
		if !holds(element) {
			continue
		}
		if len(sub) > 0 {
			if err := op.set(element.(object), sub[0]); err != nil {
				return err
			}
			continue
		}
		value, err := a.cleanOne(op.Value)
		if err != nil {
			return err
		}
		merge(element.(object), value)
	}
	return nil
}

// identity tells the elements of a list apart: by their value if they have one.
func identity(element any) string {
	if value := text(element.(object), "value"); value != "" {
		return value
	}
	whole, _ := json.Marshal(element)
	return string(whole)
}

// merge copies the fields of a value, if it is an object.
func merge(into object, value any) {
	fields, _ := value.(object)
	maps.Copy(into, fields)
}
