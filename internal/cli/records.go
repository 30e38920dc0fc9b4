package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/ambit-rag/ambit/internal/sheet"
)

// fieldFlags are flags that stand for the fields of a message: --display-name for display_name.
type fieldFlags struct {
	flags  *pflag.FlagSet
	fields []protoreflect.FieldDescriptor
}

func flagName(field protoreflect.FieldDescriptor) string {
	return strings.ReplaceAll(field.TextName(), "_", "-")
}

// addFields takes the names of fields and their help, given in turn.
func addFields(cmd *cobra.Command, message proto.Message, pairs ...string) fieldFlags {
	f := fieldFlags{flags: cmd.Flags()}
	f.flags.SortFlags = false
	for i := 0; i < len(pairs); i += 2 {
		field, help := message.ProtoReflect().Descriptor().Fields().ByTextName(pairs[i]), pairs[i+1]
		switch f.fields = append(f.fields, field); {
		case field.IsList():
			f.flags.StringArray(flagName(field), nil, help)
		case field.Kind() == protoreflect.BoolKind:
			f.flags.Bool(flagName(field), false, help)
		case field.Kind() == protoreflect.Int32Kind:
			f.flags.Int32(flagName(field), 0, help)
		default:
			f.flags.String(flagName(field), "", help)
		}
	}
	return f
}

// set changes the fields whose flags were given, and reports whether there were any.
func (f fieldFlags) set(message proto.Message) (given bool) {
	m := message.ProtoReflect()
	for _, field := range f.fields {
		name := flagName(field)
		if !f.flags.Changed(name) {
			continue
		}
		var value any
		switch given = true; {
		case field.IsList():
			values, _ := f.flags.GetStringArray(name)
			setList(m, field, sheet.List(strings.Join(values, ",")))
			continue
		case field.Kind() == protoreflect.BoolKind:
			value, _ = f.flags.GetBool(name)
		case field.Kind() == protoreflect.Int32Kind:
			value, _ = f.flags.GetInt32(name)
		default:
			value, _ = f.flags.GetString(name)
		}
		m.Set(field, protoreflect.ValueOf(value))
	}
	return given
}

func setList(m protoreflect.Message, field protoreflect.FieldDescriptor, values []string) {
	m.Clear(field)
	for _, value := range values {
		m.Mutable(field).List().Append(protoreflect.ValueOfString(value))
	}
}

// orNew turns a record that was not found into an empty one.
func orNew[M any](record *M, err error) (*M, error) {
	if status.Code(err) == codes.NotFound {
		return new(M), nil
	}
	return record, err
}

// allPages returns a listing as one page.
func allPages[M interface {
	proto.Message
	GetNextPageToken() string
}](page func(token string) (M, error)) (M, error) {
	all, err := page("")
	for err == nil && all.GetNextPageToken() != "" {
		var next M
		if next, err = page(all.GetNextPageToken()); err == nil {
			all.ProtoReflect().Clear(all.ProtoReflect().Descriptor().Fields().ByName("next_page_token"))
			proto.Merge(all, next)
		}
	}
	return all, err
}

func atTerminal(cmd *cobra.Command) bool {
	in, ok := cmd.InOrStdin().(*os.File)
	return ok && term.IsTerminal(int(in.Fd()))
}

// confirmation gives cmd a --yes flag, and returns what asks before something is erased for good.
func (a *app) confirmation(cmd *cobra.Command) func(what string) error {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	return func(what string) error {
		if *yes {
			return nil
		}
		if !atTerminal(cmd) {
			return errors.New("this erases " + what + ": add --yes to go ahead")
		}
		a.log.Printf("Erase %s? [y/N] ", what)
		answers := make(chan string, 1)
		go func() {
			answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			answers <- strings.ToLower(strings.TrimSpace(answer))
		}()
		select {
		case answer := <-answers:
			if answer == "y" || answer == "yes" {
				return nil
			}
		case <-cmd.Context().Done():
		}
		return errors.New("nothing was erased")
	}
}
