package scores

import (
	"strings"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// OutcomeTerms is a Condition as data, for SQL that is written before the condition is known.
type OutcomeTerms struct {
	Name    string  `json:"name"`
	Operand string  `json:"operand"`
	Kind    string  `json:"kind"`
	Number  float64 `json:"number"`
	// These say whether a value that is less than the operand, equal to it or greater meets the condition.
	Less    bool `json:"less"`
	Equal   bool `json:"equal"`
	Greater bool `json:"greater"`
}

// OutcomeTermsType is the ClickHouse type that reads an OutcomeTerms from JSON.
const OutcomeTermsType = "Tuple(name String, operand String, kind String, number Float64, " +
	"less Bool, equal Bool, greater Bool)"

// Terms takes a condition of ParseOutcome apart.
func (c Condition) Terms() OutcomeTerms {
	terms := OutcomeTerms{
		Name: c.Name, Operand: c.operand, Kind: store.TextScore,
		Less:    strings.ContainsAny(c.operator, "<!"),
		Equal:   strings.Contains(c.operator, "=") && c.operator != "!=",
		Greater: strings.ContainsAny(c.operator, ">!"),
	}
	terms.Number, _ = Number(c.value)
	switch c.value.(type) {
	case bool:
		terms.Kind = store.BooleanScore
	case float64:
		terms.Kind = store.NumberScore
	}
	return terms
}

// OutcomesBy is Outcomes for the condition that a constant of the type OutcomeTermsType holds.
func (t Table) OutcomesBy(terms string) store.Condition {
	expand := strings.NewReplacer("$", terms+".").Replace
	asNumber := "multiIf(number < $number, $less, number > $number, $greater, $equal)"
	asText := "if(text = '' OR $less != $greater, NULL, (text = $operand) = $equal)"
	verdict := `multiIf(kind != 'text' AND ($kind = 'number' OR ($kind = 'boolean' AND number IN (0, 1))), ` + asNumber +
		`, $kind != 'boolean' OR text IN ('true', 'false'), ` + asText + `, NULL)`
	return store.Format("SELECT session, session_key, ifNull(['failed', 'completed'][1 + "+expand(verdict)+"], '') "+
		"AS real_outcome FROM (%s) WHERE real_outcome != ''", t.latest(store.Where(expand("name = $name"))))
}
