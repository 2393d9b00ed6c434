package syntax

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strings"
)

type goFile struct {
	Outline
	src string
	// base is the position of the first byte of src.
	base int
}

func outlineGo(_ context.Context, _ *Parser, src string) Outline {
	f := goFile{src: src, base: 1}
	if _, err := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly); err != nil {
		const clause = "package p;" // without one the parser reads no further
		src, f.base = clause+src, f.base+len(clause)
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	f.Broken = err != nil
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				f.add(Method, decl, decl.Name, typeName(decl.Recv.List[0].Type))
			} else {
				f.add(Function, decl, decl.Name, "")
			}
			f.references(decl, decl.Type)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				f.spec(decl.Tok, spec)
			}
			f.references(decl, nil)
		}
	}
	return f.Outline
}

func (f *goFile) offset(pos token.Pos) int { return min(max(int(pos)-f.base, 0), len(f.src)) }

func (f *goFile) text(n ast.Node) string {
	start := f.offset(n.Pos())
	return f.src[start:max(start, f.offset(n.End()))]
}

func (f *goFile) add(kind Kind, whole ast.Node, name *ast.Ident, owner string) {
	if name.Name == "_" {
		return
	}
	at := f.offset(name.Pos())
	f.Definitions = append(f.Definitions, Definition{
		kind, name.Name, owner, f.offset(whole.Pos()), at, max(at, f.offset(whole.End())),
	})
}

func (f *goFile) note(n ast.Node, r Reference) {
	r.At = f.offset(n.Pos())
	f.References = append(f.References, r)
}

func (f *goFile) spec(keyword token.Token, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		module := strings.Trim(spec.Path.Value, "\"`")
		local := path.Base(module)
		if len(local) > 1 && strings.TrimRight(local, "0123456789") == "v" {
			local = path.Base(path.Dir(module))
		}
		if spec.Name != nil {
			local = spec.Name.Name
		}
		f.note(spec, Reference{Kind: Import, Qualifier: module, Local: local})
	case *ast.TypeSpec:
		f.add(Type, spec, spec.Name, "")
		if face, ok := spec.Type.(*ast.InterfaceType); ok {
			for _, method := range face.Methods.List {
				for _, name := range method.Names {
					f.add(Method, method, name, spec.Name.Name)
				}
			}
		}
	case *ast.ValueSpec:
		kind := Variable
		if keyword == token.CONST {
			kind = Constant
		}
		for _, name := range spec.Names {
			f.add(kind, spec, name, "")
		}
	}
}

// references reads what lies under root, which belongs to a function of the given type, or to none.
func (f *goFile) references(root ast.Node, function *ast.FuncType) {
	returnsError := function != nil && function.Results.NumFields() > 0 &&
		strings.HasSuffix(strings.ToLower(typeName(function.Results.List[len(function.Results.List)-1].Type)), "error")
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			f.references(n.Body, n.Type)
			return false
		case *ast.ReturnStmt:
			if returnsError && len(n.Results) > 0 && f.text(n.Results[len(n.Results)-1]) != "nil" {
				f.note(n, Reference{Kind: Raise})
			}
		case *ast.CallExpr:
			switch callee := bare(n.Fun).(type) {
			case *ast.Ident:
				f.note(callee, Reference{Kind: Call, Name: callee.Name})
			case *ast.SelectorExpr:
				f.note(callee.Sel, Reference{Kind: Call, Name: callee.Sel.Name, Qualifier: f.text(callee.X)})
			}
			switch f.text(bare(n.Fun)) {
			case "panic":
				f.note(n, Reference{Kind: Raise})
			case "recover", "errors.Is", "errors.As", "errors.AsType":
				f.note(n, Reference{Kind: Catch})
			}
		}
		return true
	})
}

// bare takes off stars, brackets and type arguments.
func bare(e ast.Expr) ast.Expr {
	for {
		switch outer := e.(type) {
		case *ast.StarExpr:
			e = outer.X
		case *ast.ParenExpr:
			e = outer.X
		case *ast.IndexExpr:
			e = outer.X
		case *ast.IndexListExpr:
			e = outer.X
		default:
			return e
		}
	}
}

func typeName(e ast.Expr) string {
	switch e := bare(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}
