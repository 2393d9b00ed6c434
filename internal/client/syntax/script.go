package syntax

import (
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/internal/client/treesitter"
)

// visitScript reads JavaScript, TypeScript and TSX, whose grammars share their names.
func (o *Outline) visitScript(n treesitter.Node) {
	switch n.Kind() {
	case "function_declaration", "generator_function_declaration", "function_signature":
		o.define(Function, n, n.Field("name"), "")
	case "function_expression":
		if kind := n.Parent().Kind(); kind != "variable_declarator" && kind != "assignment_expression" && kind != "pair" {
			o.define(Function, n, n.Field("name"), "")
		}
	case "class_declaration", "abstract_class_declaration", "interface_declaration", "type_alias_declaration",
		"enum_declaration":
		o.define(Type, n, n.Field("name"), "")
	case "method_definition", "method_signature", "abstract_method_signature":
		o.define(Method, n, n.Field("name"), scriptOwner(n))
	case "public_field_definition", "field_definition", "pair":
		if isFunction(n.Field("value")) {
			o.define(Method, n, cmp.Or(n.Field("name"), n.Field("property"), n.Field("key")), scriptOwner(n))
		}
	case "variable_declarator":
		o.scriptVariable(n)
	case "assignment_expression":
		o.scriptAssignment(n)
	case "call_expression":
		o.scriptCall(n.Field("function"))
	case "new_expression":
		o.scriptCall(n.Field("constructor"))
	case "jsx_opening_element", "jsx_self_closing_element":
		if name := n.Field("name"); name.Text() != strings.ToLower(name.Text()) {
			o.scriptCall(name)
		}
	case "throw_statement":
		o.refer(n, Reference{Kind: Raise})
	case "catch_clause":
		o.refer(n, Reference{Kind: Catch})
	case "import_statement":
		o.scriptImport(n, n.Field(""), n.Field("source"))
	}
}

func isFunction(n treesitter.Node) bool {
	kind := n.Kind()
	return kind == "arrow_function" || kind == "function_expression" || kind == "generator_function"
}

// scriptOwner names the class, interface or object that a member is written in.
func scriptOwner(member treesitter.Node) string {
	holder := member.Parent().Parent()
	if name := cmp.Or(holder.Field("name"), holder.Parent().Field("name")); strings.HasSuffix(name.Kind(), "identifier") {
		return name.Text()
	}
	return ""
}

func (o *Outline) scriptVariable(n treesitter.Node) {
	name, value, place := n.Field("name"), n.Field("value"), n.Parent().Parent().Kind()
	switch {
	case value.Field("function").Text() == "require":
		o.scriptImport(n, name, value.Field("arguments").Field(""))
	case name.Kind() != "identifier":
	case isFunction(value):
		o.define(Function, n, name, "")
	case value.Kind() == "class":
		o.define(Type, n, name, "")
	case place == "program" || place == "export_statement" || place == "ambient_declaration":
		o.define(valueKind(name.Text()), n, name, "")
	}
}

// scriptAssignment reads exports.f = function and T.prototype.m = function.
func (o *Outline) scriptAssignment(n treesitter.Node) {
	target, value := n.Field("left"), n.Field("right")
	kind := Function
	if value.Kind() == "class" {
		kind = Type
	} else if !isFunction(value) {
		return
	}
	owner := strings.TrimSuffix(target.Field("object").Text(), ".prototype")
	switch {
	case target.Text() == "module.exports":
		o.define(kind, n, value.Field("name"), "")
	case owner == "exports" || owner == "module.exports":
		o.define(kind, n, target.Field("property"), "")
	default:
		o.define(kind, n, target.Field("property"), owner)
	}
}

func (o *Outline) scriptCall(callee treesitter.Node) {
	// The TypeScript grammar reads `await f<T>()` as a call of `await f`.
	for callee.Kind() == "await_expression" || callee.Kind() == "non_null_expression" {
		callee = callee.Field("")
	}
	name := cmp.Or(callee.Field("property"), callee)
	if !strings.HasSuffix(name.Kind(), "identifier") {
		return
	}
	o.refer(name, Reference{Kind: Call, Name: name.Text(), Qualifier: callee.Field("object").Text()})
	switch name.Text() {
	case "catch":
		o.refer(name, Reference{Kind: Catch})
	case "reject":
		o.refer(name, Reference{Kind: Raise})
	}
}

// scriptImport reads the names that an import or a require binds.
func (o *Outline) scriptImport(statement, bound, source treesitter.Node) {
	r := Reference{Kind: Import, Qualifier: strings.Trim(source.Text(), "\"'`")}
	switch bound.Kind() {
	case "import_clause", "named_imports", "namespace_import", "object_pattern":
		for _, child := range bound.Children() {
			o.scriptImport(child, child, source)
		}
		return
	case "import_specifier":
		r.Name = bound.Field("name").Text()
		r.Local = cmp.Or(bound.Field("alias").Text(), r.Name)
	case "shorthand_property_identifier_pattern":
		r.Name, r.Local = bound.Text(), bound.Text()
	case "pair_pattern":
		r.Name, r.Local = bound.Field("key").Text(), bound.Field("value").Text()
	case "identifier":
		r.Local = bound.Text()
	case "comment":
		return
	}
	o.refer(statement, r)
}
