package codeindex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/client/syntax"
)

// How surely a call means a definition.
const (
	impossible = iota
	byNameOnly
	nearby
	reachable
	certain
)

// calledName undoes the renaming of an import.
func (f *file) calledName(call syntax.Reference) string {
	if call.Qualifier != "" {
		return call.Name
	}
	return cmp.Or(f.imports[call.Name].Name, call.Name)
}

// targets gives the definitions that a call most likely means, and whether that is more than a guess.
func (s *Snapshot) targets(from *file, call syntax.Reference) (targets []*symbol, sure bool) {
	highest, caller := byNameOnly, from.ownerAt(call.At)
	for _, def := range s.byName[from.calledName(call)] {
		if a := affinity(caller, call, def); a > highest {
			highest, targets = a, append(targets[:0], def)
		} else if a == highest {
			targets = append(targets, def)
		}
	}
	return targets, highest >= reachable
}

func affinity(caller *symbol, call syntax.Reference, def *symbol) int {
	from, isGo := caller.file, caller.file.language == "Go"
	if family(from.language) != family(def.file.language) || def.nested && def.file != from {
		return impossible
	}
	member := def.Kind == syntax.Method || def.Owner != ""
	samePackage := from == def.file || isGo && from.folder == def.file.folder
	if call.Qualifier == "" {
		imported, isImported := from.imports[call.Name]
		star, hasStar := from.imports["*"]
		switch {
		case member:
			return impossible
		case isImported && !isGo:
			return importAffinity(from, imported, def)
		case samePackage:
			return certain
		case hasStar:
			return importAffinity(from, star, def)
		}
		return impossible
	}
	head, _, _ := strings.Cut(call.Qualifier, ".")
	tail := call.Qualifier[strings.LastIndexByte(call.Qualifier, '.')+1:]
	imported, isImported := from.imports[head]
	switch {
	case member && def.Owner == tail:
		return reachable
	case isImported && !member:
		// The last part of the qualifier may name the module: from app import billing; billing.refund().
		if !isGo && (imported.Name != "" || head != tail) {
			if imported.Name != "" && head == tail {
				tail = imported.Name
			}
			imported.Qualifier = strings.TrimSuffix(imported.Qualifier, ".") + "." + tail
		}
		return importAffinity(from, imported, def)
	case !member, isImported && imported.Name == "" && head == tail:
		return impossible
	case samePackage && caller.Owner == def.Owner && isReceiver(caller, call.Qualifier):
		return certain
	case samePackage || def.Owner != "" &&
		(from.imports[def.Owner].Name != "" || strings.EqualFold(strings.ReplaceAll(tail, "_", ""), def.Owner)):
		return nearby
	}
	return byNameOnly
}

func isReceiver(caller *symbol, qualifier string) bool {
	if caller.file.language == "Go" {
		return strings.HasPrefix(caller.file.text[caller.Start:], "func ("+qualifier+" ")
	}
	return qualifier == "self" || qualifier == "this" || qualifier == "cls"
}

func importAffinity(from *file, imported syntax.Reference, def *symbol) int {
	module, folder := imported.Qualifier, def.file.folder
	if from.language == "Go" {
		switch {
		case strings.HasSuffix("/"+module, "/"+folder) && strings.Contains(module, "/"):
			return certain
		case folder == "." && from.folder != "." && strings.Contains(module, "."):
			return byNameOnly
		}
		return impossible
	}
	relative := strings.HasPrefix(module, ".") || strings.HasPrefix(module, "@/") || strings.HasPrefix(module, "~/")
	if from.language == "Python" {
		module = strings.ReplaceAll(module, ".", "/")
	} else if languageOf(module) != "" {
		module = strings.TrimSuffix(module, path.Ext(module))
	}
	switch {
	case def.file.stem == path.Join(from.folder, module):
		return certain
	case inModule(def.file, path.Base(module)):
		return reachable
	case relative: // it may be exported again from there
		return byNameOnly
	}
	return impossible
}

// inModule reports whether a file, or a folder above it, has the name.
func inModule(f *file, name string) bool {
	return strings.Contains(f.stem, name) && slices.Contains(strings.Split(f.stem, "/"), name)
}

// A site is a place in a file.
type site struct {
	file    *file
	at      int
	guessed bool
}

// callers gives the sure ones first, and tests last.
func (s *Snapshot) callers(def *symbol) (sites []site) {
	for _, f := range s.files {
		var aliases []string
		for _, imported := range f.renamed {
			if imported.Name == def.Name {
				aliases = append(aliases, imported.Local)
			}
		}
		for _, r := range f.references {
			if r.Kind != syntax.Call || r.Name != def.Name && !slices.Contains(aliases, r.Name) ||
				f.calledName(r) != def.Name {
				continue
			}
			caller := f.ownerAt(r.At)
			own := affinity(caller, r, def)
			closer := func(rival *symbol) bool { return affinity(caller, r, rival) > own }
			if own == certain || own != impossible && !slices.ContainsFunc(s.byName[def.Name], closer) {
				sites = append(sites, site{f, r.At, own < reachable})
			}
		}
	}
	slices.SortStableFunc(sites, func(a, b site) int { return a.order() - b.order() })
	return sites[:min(len(sites), maxTies)]
}

func (s site) order() (order int) {
	if s.guessed {
		order++
	}
	if s.file.test {
		order += 2
	}
	return order
}

// A callee is a definition that a symbol calls.
type callee struct {
	*symbol
	guessed bool
}

// callees leaves out a call that could mean too many definitions to be of use.
func (s *Snapshot) callees(caller *symbol) (callees []callee) {
	seen := map[*symbol]bool{caller: true}
	for _, r := range caller.references() {
		if r.Kind != syntax.Call {
			continue
		}
		targets, sure := s.targets(caller.file, r)
		for _, def := range targets {
			if !seen[def] && len(targets) <= 3 && (caller.file.test || !def.file.test) {
				seen[def], callees = true, append(callees, callee{def, !sure})
			}
		}
	}
	return callees
}
