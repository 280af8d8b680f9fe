package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
)

// ValuesColumn names the column of every checkpoint that holds the vertices' values, by position.
const ValuesColumn = "values"

// A Schema says how to read a run's values without its program.
type Schema struct {
	// Layout spells out the type of a value: see LayoutOf.
	Layout string `json:"layout"`
	// Size is the bytes in one value.
	Size   int     `json:"size"`
	Fields []Field `json:"fields"`
	// Distance is Output.Distance.
	Distance bool `json:"distance"`
}

// A Field is one column of a result: Size little-endian bytes, at Offset in each value.
type Field struct {
	Name   string    `json:"name"`
	Kind   FieldKind `json:"kind"`
	Offset int       `json:"offset"`
	Size   int       `json:"size"`
}

// A FieldKind says what a Field's bytes mean.
type FieldKind string

// The kinds of field.
const (
	BoolField     FieldKind = "bool"
	IntField      FieldKind = "int"
	UintField     FieldKind = "uint"
	FloatField    FieldKind = "float"
	RankField     FieldKind = "rank"
	PositionField FieldKind = "position"
)

func schemaOf[V any](output Output) (Schema, error) {
	value := reflect.TypeFor[V]()
	layout, err := LayoutOf(value)
	schema := Schema{Layout: layout, Size: int(value.Size()), Distance: output.Distance}
	if value.Kind() == reflect.Struct {
		schema.addFields(value, "", 0)
	} else {
		schema.addFields(value, cmp.Or(output.Name, "value"), 0)
	}
	if err == nil && len(schema.Fields) == 0 {
		err = fault.Invalid("the value type %v has no exported number, so there would be no result", value)
	}
	return schema, err
}

// addFields flattens a type into columns, joining nested names with underscores.
func (s *Schema) addFields(t reflect.Type, name string, offset int) {
	nested := func(inner string) string { return strings.TrimPrefix(name+"_"+inner, "_") }
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if tag := field.Tag.Get("ooc"); field.IsExported() && tag != "-" {
				s.addFields(field.Type, nested(cmp.Or(tag, strings.ToLower(field.Name))), offset+int(field.Offset))
			}
		}
	case reflect.Array:
		for i := range t.Len() {
			s.addFields(t.Elem(), nested(fmt.Sprint(i)), offset+i*int(t.Elem().Size()))
		}
	default:
		if kind := kindOf(t); kind != "" {
			s.Fields = append(s.Fields, Field{name, kind, offset, int(t.Size())})
		}
	}
}

func kindOf(t reflect.Type) FieldKind {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Rank]():
		return RankField
	case t == reflect.TypeFor[Position]():
		return PositionField
	case t.Kind() == reflect.Bool:
		return BoolField
	case zero.CanInt():
		return IntField
	case zero.CanUint():
		return UintField
	case zero.CanFloat():
		return FloatField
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
