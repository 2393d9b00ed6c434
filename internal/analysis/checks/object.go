package checks

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

// kind is a type of object, as CEL's checker and interpreter need it.
type kind struct {
	celType *types.Type
	fields  map[string]*types.FieldType
}

// field is read when a check first asks for it. What the telemetry does not hold is an unknown.
type field struct {
	name    string
	celType *types.Type
	read    func(*object) ref.Val
}

// unknown stands for a value that is not known. To read it fails, and has() is false of it.
type unknown struct {
	ref.Val
	why string
}

func (u unknown) Error() string { return u.why }

func newKind(name string, fields ...field) *kind {
	k := &kind{celType: types.NewObjectType(name), fields: map[string]*types.FieldType{}}
	for i, f := range fields {
		get := func(target any) (any, error) {
			o := target.(*object)
			if o.values == nil {
				o.values = make([]ref.Val, len(fields))
			}
			if o.values[i] == nil {
				o.values[i] = f.read(o)
			}
			if missing, is := o.values[i].(unknown); is {
				return nil, missing
			}
			return o.values[i], nil
		}
		isSet := func(target any) bool {
			_, err := get(target)
			return err == nil
		}
		k.fields[f.name] = &types.FieldType{Type: f.celType, GetFrom: get, IsSet: isSet}
	}
	return k
}

// object is a call or the session, as a CEL value.
type object struct {
	kind *kind
	*view
	// step is nil for the session.
	step *conversation.Step
	// earlier and later are the tool calls around it.
	earlier, later []ref.Val
	values         []ref.Val
}

func (o *object) Type() ref.Type              { return o.kind.celType }
func (o *object) Value() any                  { return o }
func (o *object) Equal(other ref.Val) ref.Val { return types.Bool(other == ref.Val(o)) }

func (o *object) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("%s cannot become %s", o.kind.celType, to)
}

func (o *object) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return o.kind.celType
	}
	return types.NewErr("%s cannot become %s", o.kind.celType, to.TypeName())
}

// Get and IsSet serve where the checker could not tell the object's type.
func (o *object) Get(name ref.Val) ref.Val {
	f := o.kind.fields[fmt.Sprint(name.Value())]
	if f == nil {
		return types.NewErr("no such field: %v", name)
	}
	value, err := f.GetFrom(o)
	if err != nil {
		return types.WrapErr(err)
	}
	return value.(ref.Val)
}

func (o *object) IsSet(name ref.Val) ref.Val { return types.Bool(!types.IsError(o.Get(name))) }

// provider adds the kinds to CEL's own types.
type provider struct{ *types.Registry }

func kindNamed(name string) *kind {
	for _, k := range []*kind{toolCall, modelCall, summary} {
		if k.celType.TypeName() == name {
			return k
		}
	}
	return nil
}

func (p provider) FindStructType(name string) (*types.Type, bool) {
	if k := kindNamed(name); k != nil {
		return types.NewTypeTypeWithParam(k.celType), true
	}
	return p.Registry.FindStructType(name)
}

func (p provider) FindStructFieldNames(name string) ([]string, bool) {
	if k := kindNamed(name); k != nil {
		return slices.Sorted(maps.Keys(k.fields)), true
	}
	return p.Registry.FindStructFieldNames(name)
}

func (p provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if k := kindNamed(name); k != nil {
		return k.fields[field], k.fields[field] != nil
	}
	return p.Registry.FindStructFieldType(name, field)
}
