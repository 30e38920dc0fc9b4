package acl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/acl/filter"
)

// Reason puts into words why a part passes or fails one of the principal's Checks. It is "" for a check that passes
// because the part sets no such condition.
func (p *Principal) Reason(check Check, labels *filter.Labels) string {
	var listed, matched []string
	for _, label := range labels.Values {
		if label.Field != check.Field {
			continue
		}
		listed = append(listed, inWords(label))
		if _, named := slices.BinarySearch(p.Names, label.Value); named {
			matched = append(matched, inWords(label))
		}
	}
	user, passed, scope := p.User.GetId(), check.Expr.Match(labels), strings.ReplaceAll(check.Name, "_", " ")
	switch {
	case len(listed) == 0 || (check.Name == "deny" && passed):
		return ""
	case check.Name == "deny":
		return fmt.Sprintf("%s is shut out by the deny for %s", user, few(matched))
	case check.Name == "reader" && passed:
		return fmt.Sprintf("%s may read it, as it is open to %s", user, few(matched))
	case check.Name == "reader":
		return fmt.Sprintf("%s is not a reader: it is open to %s", user, few(listed))
	case passed:
		return fmt.Sprintf("its %ss (%s) take in %s", scope, few(listed), user)
	default:
		return fmt.Sprintf("its %ss (%s) include none of %s's, and none that the tenant shares", scope, few(listed), user)
	}
}

func inWords(label filter.Label) string {
	switch user, isUser := strings.CutPrefix(label.Value, userPrefix); {
	case isUser:
		return "user " + user
	case label.Value == everyone:
		return "all users who are not external"
	case label.Value == nobody:
		return "nobody"
	case strings.HasPrefix(label.Field.String(), "readers") || label.Field == filter.Denied:
		return "group " + label.Value
	default:
		return label.Value
	}
}

func few(values []string) string {
	const most = 10
	values = slices.Compact(values)
	if len(values) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(values[:most], ", "), len(values)-most)
	}
	return strings.Join(values, ", ")
}
