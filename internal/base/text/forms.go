package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Forms gives a word with its plurals, cases and tenses, sorted. Words are in lower case and have no accents.
//
// It knows no dictionary, so many of the forms are no words. English goes by its rules of spelling, which keep "note"
// apart from "not" as Stem does not. Other languages go by their common endings.
func Forms(word string) []string {
	forms := []string{word}
	if strings.ContainsFunc(word, unicode.IsNumber) {
		return forms
	}
	for _, base := range englishBases(word) {
		forms = append(forms, inflect(base)...)
	}
	for _, f := range families {
		forms = append(forms, f.forms(word)...)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

var (
	// The last e is silent, so "the" is no base of "thing".
	englishBase = regexp.MustCompile(`^(?:[a-z]*[aeiouy][a-z]+|[a-z]{2,}y)$`)
	// alwaysDoubles matches "plan" and "not", and mayDouble "cancel" too.
	alwaysDoubles = regexp.MustCompile(`^[^aeiou]+[aeiou][^aeiouwxy]$`)
	mayDouble     = regexp.MustCompile(`[^aeiou][aeiou][^aeiouwxy]$`)
	hisses        = regexp.MustCompile(`(?:[sxzo]|[cs]h)$`)
	endsInY       = regexp.MustCompile(`[^aeiou]y$`)
)

// englishBases gives the words of which this one may be a form.
func englishBases(word string) (bases []string) {
	candidates := []string{irregular[word]}
	for end := max(2, len(word)-len("ting")); end <= len(word); end++ {
		candidates = append(candidates, word[:end], word[:end]+"e", word[:end]+"y")
	}
	for _, base := range candidates {
		if len(base) >= 3 && englishBase.MatchString(base) && slices.Contains(inflect(base), word) {
			bases = append(bases, base)
		}
	}
	return bases
}

func inflect(base string) []string {
	forms := []string{base}
	add := func(root string, endings ...string) {
		for _, ending := range endings {
			forms = append(forms, root+ending)
		}
	}
	short, last := base[:len(base)-1], base[len(base)-1:]
	switch {
	case len(base) == 3 && base[1:] == "ee": // "feed" is no form of "fee"
		add(base, "s", "ing")
	case last == "e":
		add(short, "es", "ed", "ing", "eing")
	case endsInY.MatchString(base):
		add(short, "ies", "ied", "ying")
	case hisses.MatchString(base):
		add(base, "es", "ed", "ing")
	case alwaysDoubles.MatchString(base):
		add(base, "s")
	default:
		add(base, "s", "ed", "ing")
	}
	if last == "o" {
		add(base, "s")
	}
	if mayDouble.MatchString(base) {
		add(base+last, "ed", "ing")
	}
	for form, of := range irregular {
		if of == base {
			forms = append(forms, form)
		}
	}
	return forms
}

// family is the affixes that one root may take, besides none. A short root would join words that are not related.
type family struct {
	script            *unicode.RangeTable
	minRoot           int
	prefixes, endings string
}

var families = []family{
	{unicode.Latin, 5, "", "a as o os e es s i n en ar ado ada ados adas ido ida ato ata ee ees lar ler"},
	{unicode.Latin, 7, "", "e es er ez ee ees em en"},
	{unicode.Cyrillic, 3, "", "а я у ю е ы и о ь і ом ем ам ям ах ях ов ев ів еи ои ою ами ями"},
	{unicode.Cyrillic, 4, "", "ыи ии ои ая ое ые ие ую ого его ому ых их ым им ыми ими ия ию ием иях"},
	{unicode.Cyrillic, 4, "", "ать ить ять ал ала али ил ила или ан ана ано аны ен ена ено ены ает ают ит ите ят"},
	{unicode.Greek, 4, "", "α ασ εσ η ησ ι ια ιου ο οσ οι ου ουσ ων ε ω ει εισ"},
	{unicode.Arabic, 3, "ال وال بال لل", "ة ات ان ون ين ه ها هم ي ك كم نا"},
	{unicode.Hebrew, 3, "ה ו ב ל וה", "ה ים ות ת י ו"},
	{unicode.Devanagari, 3, "", "ा े ी ों ें ियों ियां ियाँ ाओं ाएं"},
}

func (f family) forms(word string) (forms []string) {
	first, _ := utf8.DecodeRuneInString(word)
	if !unicode.Is(f.script, first) {
		return nil
	}
	var affixes [][2]string
	for _, prefix := range append(strings.Fields(f.prefixes), "") {
		for _, ending := range append(strings.Fields(f.endings), "") {
			affixes = append(affixes, [2]string{prefix, ending})
		}
	}
	for _, own := range affixes {
		rest, starts := strings.CutPrefix(word, own[0])
		root, ends := strings.CutSuffix(rest, own[1])
		if !starts || !ends || utf8.RuneCountInString(root) < f.minRoot {
			continue
		}
		for _, other := range affixes {
			forms = append(forms, other[0]+root+other[1])
		}
	}
	return forms
}
