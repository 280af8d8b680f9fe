package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
)

func schemaOf(spec *program.Spec) (engine.Schema, error) {
	value, output := spec.Value, spec.Output
	layout, err := LayoutOf(value)
	if err != nil {
		return engine.Schema{}, err
	}
	schema := engine.Schema{Layout: layout, Size: spec.ValueSize(), Distance: output.Distance, Edges: output.Edges}
	if value.Kind() == reflect.Struct {
		addFields(&schema, value, "", 0)
	} else {
		addFields(&schema, value, cmp.Or(output.Name, "value"), 0)
	}
	if len(schema.Fields) == 0 {
		return schema, fault.Invalid("the value type %v has no exported number, so there would be no result", value)
	}
	if len(output.Columns) > len(schema.Fields) {
		return schema, fault.Invalid("%s names %d columns, and its value has %d", spec.Name, len(output.Columns), len(schema.Fields))
	}
	if len(output.Columns) > 0 {
		schema.Fields = schema.Fields[:len(output.Columns)]
	}
	if output.Edges && (len(schema.Fields) < 2 || schema.Fields[0].Kind != engine.RankField || schema.Fields[1].Kind != engine.RankField) {
		return schema, fault.Invalid("the rows of %s are edges, so its first two columns must be of type engine.Rank", spec.Name)
	}
	if spec.EdgeData.Keep {
		schema.EdgeLayout, err = LayoutOf(spec.Edge)
		if err != nil {
			return schema, err
		}
	}
	for _, phase := range spec.Phases {
		if phase.Gather.Groups != nil {
			if _, err := LayoutOf(phase.Gather.Groups.Total()); err != nil {
				return schema, err
			}
		}
	}
	for i, name := range output.Columns {
		schema.Fields[i].Name = name
	}
	return schema, nil
}

// Converter returns a function that copies a stored value into one of type t. t is laid out as the
// stored values are, or it is a struct of nothing but their columns.
func Converter(stored engine.Schema, t reflect.Type) (func(to, from []byte), error) {
	layout, err := LayoutOf(t)
	if err != nil {
		return nil, err
	}
	if layout == stored.Layout {
		return func(to, from []byte) { copy(to, from) }, nil
	}
	var wanted engine.Schema
	if t.Kind() == reflect.Struct {
		addFields(&wanted, t, "", 0)
	}
	sameColumn := func(a, b engine.Field) bool { return a.Name == b.Name && a.Kind == b.Kind && a.Size == b.Size }
	if !slices.EqualFunc(wanted.Fields, stored.Fields, sameColumn) || len(wanted.Fields) != t.NumField() {
		return nil, fault.Invalid("its values are %s, not %s", stored.Layout, layout)
	}
	return func(to, from []byte) {
		for i, field := range stored.Fields {
			copy(to[wanted.Fields[i].Offset:], from[field.Offset:][:field.Size])
		}
	}, nil
}

// addFields flattens a type into columns, joining nested names with underscores.
func addFields(s *engine.Schema, t reflect.Type, name string, offset int) {
	nested := func(inner string) string { return strings.TrimPrefix(name+"_"+inner, "_") }
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if tag := field.Tag.Get("ooc"); field.IsExported() && tag != "-" {
				addFields(s, field.Type, nested(cmp.Or(tag, strings.ToLower(field.Name))), offset+int(field.Offset))
			}
		}
	case reflect.Array:
		for i := range t.Len() {
			addFields(s, t.Elem(), nested(fmt.Sprint(i)), offset+i*int(t.Elem().Size()))
		}
	default:
		if kind := kindOf(t); kind != "" {
			s.Fields = append(s.Fields, engine.Field{Name: name, Kind: kind, Offset: offset, Size: int(t.Size())})
		}
	}
}

func kindOf(t reflect.Type) engine.FieldKind {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[engine.Rank]():
		return engine.RankField
	case t == reflect.TypeFor[engine.Position]():
		return engine.PositionField
	case t.Kind() == reflect.Bool:
		return engine.BoolField
	case zero.CanInt():
		return engine.IntField
	case zero.CanUint():
		return engine.UintField
	case zero.CanFloat():
		return engine.FloatField
	}
	return ""
}

// LayoutOf spells out how a type lies in memory, and refuses one that cannot be kept in a page.
func LayoutOf(t reflect.Type) (string, error) {
	if t.Size() > paged.PageBytes {
		return "", fault.Invalid("%v takes %d bytes: the limit is %d", t, t.Size(), paged.PageBytes)
	}
	return layoutOf(t, t.String())
}

func layoutOf(t reflect.Type, path string) (string, error) {
	switch t.Kind() {
	case reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			layout, err := layoutOf(field.Type, path+"."+field.Name)
			if err != nil {
				return "", err
			}
			fields = append(fields, field.Name+" "+layout)
		}
		return "{" + strings.Join(fields, "; ") + "}", nil
	case reflect.Array:
		layout, err := layoutOf(t.Elem(), path+"[i]")
		return fmt.Sprintf("[%d]%s", t.Len(), layout), err
	}
	if kindOf(t) == "" && !reflect.Zero(t).CanComplex() {
		return "", fault.Invalid("%s is a %v, which holds a pointer: use numbers, bools, and arrays and structs of them", path, t.Kind())
	}
	return t.Kind().String(), nil
}
