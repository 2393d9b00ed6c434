package syntax

import (
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/internal/client/treesitter"
)

func (o *Outline) visitPython(n treesitter.Node) {
	switch n.Kind() {
	case "function_definition", "class_definition":
		kind, whole := Function, n
		if n.Kind() == "class_definition" {
			kind = Type
		}
		if n.Parent().Kind() == "decorated_definition" {
			whole = n.Parent()
		}
		o.define(kind, whole, n.Field("name"), pythonScope(n).ownerName())
	case "type_alias_statement":
		name := n.Field("left").Field("")
		if name.Kind() == "generic_type" {
			name = name.Field("")
		}
		o.define(Type, n, name, "")
	case "assignment":
		name, scope := n.Field("left"), pythonScope(n)
		if name.Kind() != "identifier" || scope.Kind() == "function_definition" {
			return
		}
		kind := valueKind(name.Text())
		if n.Field("right").Kind() == "lambda" {
			kind = Function
		}
		o.define(kind, n, name, scope.ownerName())
	case "call":
		o.pythonCall(n.Field("function"))
	case "decorator":
		o.pythonCall(n.Field(""))
	case "raise_statement":
		o.refer(n, Reference{Kind: Raise})
	case "except_clause":
		o.refer(n, Reference{Kind: Catch})
	case "import_statement", "import_from_statement":
		o.pythonImport(n)
	}
}

func (o *Outline) pythonCall(callee treesitter.Node) {
	switch callee.Kind() {
	case "identifier":
		o.refer(callee, Reference{Kind: Call, Name: callee.Text()})
	case "attribute":
		name := callee.Field("attribute")
		o.refer(name, Reference{Kind: Call, Name: name.Text(), Qualifier: callee.Field("object").Text()})
	}
}

func (o *Outline) pythonImport(statement treesitter.Node) {
	from := statement.Field("module_name").Text()
	for field, item := range statement.Children() {
		if field != "name" && item.Kind() != "wildcard_import" {
			continue
		}
		name := cmp.Or(item.Field("name").Text(), item.Text())
		r := Reference{Kind: Import, Qualifier: from, Name: name, Local: cmp.Or(item.Field("alias").Text(), name)}
		if from == "" {
			r.Qualifier, r.Name = name, ""
			r.Local, _, _ = strings.Cut(r.Local, ".")
		}
		o.refer(item, r)
	}
}

// scope is the function or class around a node, and absent at the top level.
type scope struct{ treesitter.Node }

func pythonScope(n treesitter.Node) scope {
	n = n.Parent()
	for n.Kind() != "" && n.Kind() != "function_definition" && n.Kind() != "class_definition" {
		n = n.Parent()
	}
	return scope{n}
}

func (s scope) ownerName() string {
	if s.Kind() != "class_definition" {
		return ""
	}
	return s.Field("name").Text()
}
