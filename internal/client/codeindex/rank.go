package codeindex

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/syntax"
)

type scored struct {
	*symbol
	score float64
}

func best(list []scored) []*symbol {
	slices.SortStableFunc(list, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	symbols := make([]*symbol, len(list))
	for i, s := range list {
		symbols[i] = s.symbol
	}
	return symbols
}

// weight puts the product's functions and types before its values, and those before tests and prose.
func (s *symbol) weight() float64 {
	weight := 1.0
	switch {
	case s.Kind == Text:
		weight = 0.7
	case s.Kind == syntax.Variable || s.nested:
		weight = 0.85
	}
	if s.file.test {
		weight *= 0.6
	}
	return weight
}

// Scores of a name against a query.
const (
	nameHoldsWords = 1 + iota
	nameHolds
	nameStarts
	nameFolded
	nameExact
)

// byNames ranks the definitions whose name, or Owner.name, matches at least as well as least.
func (s *Snapshot) byNames(query string, least int) []*symbol {
	query = strings.TrimSuffix(query, "()")
	place, name := "", query
	if dot := strings.LastIndexByte(query, '.'); dot > 0 {
		place, name = query[strings.LastIndexByte(query[:dot], '.')+1:dot], query[dot+1:]
	}
	if name == "" {
		return nil
	}
	folded, wanted := fold(name), text.Terms(name)
	var found []scored
	for _, f := range s.files {
		for _, sym := range f.symbols {
			if sym.Kind == Text || place != "" && !strings.EqualFold(sym.Owner, place) && !inModule(f, place) {
				continue
			}
			match := 0
			switch own := sym.foldedName; {
			case sym.Name == name:
				match = nameExact
			case own == folded:
				match = nameFolded
			case strings.HasPrefix(own, folded):
				match = nameStarts
			case strings.Contains(own, folded):
				match = nameHolds
			case len(wanted) > 0 &&
				!slices.ContainsFunc(wanted, func(t text.Term) bool { return sym.nameTerms.Count(t) == 0 }):
				match = nameHoldsWords
			}
			if match >= least {
				found = append(found, scored{sym, float64(match) + sym.weight() - float64(min(len(sym.Name), 100))/1000})
			}
		}
	}
	return best(found)
}

// byWords ranks symbols and passages by BM25, where a word in the name or the path counts for more than one in the
// body.
func (s *Snapshot) byWords(query string) []*symbol {
	const saturation, lengthShare, nameWeight, pathWeight, maxTerms = 1.2, 0.6, 1.5, 0.4, 64
	wanted := slices.Compact(text.Terms(query))
	wanted = wanted[:min(len(wanted), maxTerms)]
	holders := make([]float64, len(wanted))
	var total, length float64
	var found []scored
	for _, f := range s.files {
		for _, sym := range f.symbols {
			total, length = total+1, length+float64(len(sym.bodyTerms))
			matched := false
			for i, t := range wanted {
				if _, ok := slices.BinarySearch(sym.bodyTerms, t); ok {
					holders[i], matched = holders[i]+1, true
				}
			}
			if matched {
				found = append(found, scored{symbol: sym})
			}
		}
	}
	for n := range found {
		sym := &found[n]
		norm := saturation * (1 - lengthShare + lengthShare*float64(len(sym.bodyTerms))*total/length)
		for i, t := range wanted {
			count := float64(sym.bodyTerms.Count(t))
			score := count*(saturation+1)/(count+norm) + pathWeight*float64(min(1, sym.file.pathTerms.Count(t)))
			if sym.nameTerms.Count(t) > 0 {
				score += nameWeight / math.Sqrt(float64(len(sym.nameTerms)))
			}
			sym.score += score * math.Log(1+(total-holders[i]+0.5)/(holders[i]+0.5)) * sym.weight()
		}
	}
	return best(found)
}
