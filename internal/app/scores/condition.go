package scores

import (
	"context"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Condition is a test of a score's value, as in helpfulness<0.5. Without an operator, any value meets it.
type Condition struct {
	Name              string
	operator, operand string
	// value is what the operand reads as.
	value any
}

// operators has each before those that it starts with.
var operators = []string{"<=", ">=", "!=", "==", "<", ">", "="}

// ParseCondition reads NAME, or NAME with an operator and a value.
func ParseCondition(text string) (c Condition, err error) {
	at := strings.IndexAny(text, "<>=")
	if at < 0 {
		at = len(text)
	} else if at > 0 && strings.HasPrefix(text[at-1:], "!=") {
		at--
	}
	c.Name = strings.TrimSpace(text[:at])
	for _, operator := range operators {
		operand, found := strings.CutPrefix(text[at:], operator)
		if found {
			c.operator, c.operand = strings.Replace(operator, "==", "=", 1), strings.TrimSpace(operand)
			break
		}
	}
	if c.Name == "" || (c.operator != "" && (c.operand == "" || strings.ContainsAny(c.operand[:1], "<>="))) {
		return c, invalid("%.300q is no condition on a score, such as NAME<0.5, NAME>=3 or NAME=true", text)
	}
	c.value = apitypes.ScoreValue(c.operand)
	if _, isNumber := c.value.(float64); !isNumber && strings.ContainsAny(c.operator, "<>") {
		return c, invalid("in %.300q, %s needs a number", text, c.operator)
	}
	return c, nil
}

// String is what ParseCondition reads.
func (c Condition) String() string { return c.Name + c.operator + c.operand }

// verdict is SQL on a score's columns: 1 if the value meets the condition, 0 if it does not, and NULL if it is of a
// kind that the condition says nothing of, as 0.7 is for =true.
func (c Condition) verdict(hideText bool) store.Condition {
	if c.operator == "" {
		return store.Where("if(? AND kind = 'text', NULL, 1)", hideText)
	}
	asText := store.Where("NULL")
	if !hideText && !strings.ContainsAny(c.operator, "<>") {
		asText = store.Where("if(text = '', NULL, text "+c.operator+" ?)", c.operand)
	}
	number, _ := Number(c.value)
	switch c.value.(type) {
	case bool:
		// Many evaluators have only numbers, and send 1 and 0.
		return store.Format("multiIf(kind != 'text' AND number IN (0, 1), number "+c.operator+
			" %s, text IN ('true', 'false'), %s, NULL)", store.Float(number), asText)
	case float64:
		return store.Format("if(kind != 'text', number "+c.operator+" %s, %s)", store.Float(number), asText)
	}
	return asText
}

// meeting is latest for the scores that meet a condition.
func (t Table) meeting(c Condition) store.Condition {
	return store.Format("SELECT * FROM (%s) WHERE ifNull(%s, 0)", t.latest(named(c.Name)), c.verdict(t.HideText))
}

// Narrow keeps a list to the sessions that meet some conditions, and have an outcome unless that is empty.
func (t Table) Narrow(ctx context.Context, filter *sessions.Filter, conditions []string, outcome string) error {
	for _, text := range conditions {
		c, err := ParseCondition(text)
		if err != nil {
			return err
		}
		selected, err := t.sessionsMeeting(ctx, c)
		if err != nil {
			return err
		}
		filter.Also = append(filter.Also, selected)
	}
	if outcome == "" {
		return nil
	}
	said, err := t.saidOutcomes(ctx)
	if outcome == "unknown" {
		filter.Also = append(filter.Also,
			store.Format("session_key NOT IN (SELECT session_key FROM (%s) WHERE outcome != 'unknown')", best(said, nil)))
		return err
	}
	is := store.Where("?", outcome)
	filter.Lookups = append(filter.Lookups, sessions.Lookup{
		Rough:     store.Format("session_key IN (SELECT session_key FROM (%s) WHERE said = %s)", said, is),
		OfSession: true,
		Exact: func(among []uint64) store.Condition {
			return store.Format("session_key IN (SELECT session_key FROM (%s) WHERE outcome = %s)", best(said, among), is)
		},
	})
	return err
}

// sessionsMeeting is a condition on session_key. It lists the keys where it can, since a list of sessions would run
// a subquery several times.
func (t Table) sessionsMeeting(ctx context.Context, c Condition) (store.Condition, error) {
	query := store.Format("SELECT session_key FROM (%s)", t.meeting(c))
	keys, err := store.Column[uint64](ctx, t.Store, query.SQL+" LIMIT ?", append(query.Args, store.KeysPerQuery)...)
	if len(keys) == store.KeysPerQuery {
		return store.Format("session_key IN (%s)", query), err
	}
	return store.Where("session_key IN ?", keys), err
}

// Values is a sessions.Order's for the latest value of a score.
func (t Table) Values(name string) store.Condition {
	return store.Format("SELECT session_key, number AS value FROM (%s) WHERE kind != 'text'", t.latest(named(name)))
}
