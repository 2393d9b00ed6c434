package totals

import "github.com/synapsee/synapsee/internal/engine/store"

// Calls reads the network from the table calls, in the form that its totals have.
type Calls struct {
	Workspace string
	// Units is a condition on the key of the table units. It must select whole sessions.
	Units store.Condition
	// Within is a condition on the column started, which picks the steps.
	Within store.Condition
	// batches is a join that gives a row with a unit_key the batchColumns, or zero.
	batches store.Condition
}

const batchColumns = "batch, first_hour, last_hour"

// grouped is the columns that the results start with.
func (c Calls) grouped() store.Condition {
	if c.batches.SQL == "" {
		return store.Condition{}
	}
	return store.Where(batchColumns + ",")
}

// units is a query for some columns. A unit that expired before its calls were written is left out, as is one that
// retention has just emptied, whose calls are about to go.
func (c Calls) units(columns string) store.Condition {
	return store.Format("SELECT "+columns+" FROM units FINAL PREWHERE %s AND %s WHERE has_network AND notEmpty(agents)",
		store.Where("workspace = ?", c.Workspace), c.Units)
}

func (c Calls) rows(columns string, where store.Condition) store.Condition {
	return store.Format("(SELECT unit_key, kind, message_kind, runtime, service, agent, name, to_service, failed"+
		columns+" FROM calls FINAL PREWHERE %s AND unit_key IN (%s) AND %s) AS c",
		store.Where("workspace = ?", c.Workspace), c.units("unit_key"), where)
}

// StepColumns are those of Steps, and of the table network_totals.
const StepColumns = "step, runtime, service, agent, name, to_service, count, failures"

// Steps is a query that counts the runs, tool calls and messages.
func (c Calls) Steps() store.Condition {
	rows := c.rows("", store.All(store.Where("kind IN ('run', 'tool', 'message')"), c.Within))
	return store.Format(`SELECT %s if(kind = 'message', toString(message_kind), toString(kind)) AS step,
		runtime, service, agent, name, to_service, toInt64(count()) AS count, toInt64(countIf(failed)) AS failures
		FROM %s %s GROUP BY %s kind, message_kind, runtime, service, agent, name, to_service HAVING step != ''`,
		c.grouped(), rows, c.batches, c.grouped())
}

// CompositionColumns are those of Compositions, and of the table composition_totals.
const CompositionColumns = "composition, members, runs, count"

// Compositions is a query with a row for each session of several agents. Its members are those of the whole session,
// and its runs those that are picked.
func (c Calls) Compositions() store.Condition {
	return store.Format(`SELECT %s minIf(toString(u.named), u.named != '') AS composition,
		arraySort(groupUniqArray((toString(if(kind = 'run', service, to_service)), toString(name)))) AS members,
		arraySort(groupUniqArrayIf((toString(service), toString(agent), toString(runtime), failed), kind = 'run' AND %s)) AS runs,
		toInt64(1) AS count
		FROM %s JOIN (%s) AS u ON u.unit_key = c.unit_key %s GROUP BY %s u.session_key HAVING length(members) > 1`,
		c.grouped(), c.Within, c.rows(", started", store.Where("kind IN ('run', 'message')")),
		c.units("unit_key, session_key, composition AS named"), c.batches, c.grouped())
}
