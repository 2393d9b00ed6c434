package findings

// portion is how many items to take at a time, when their weight is known only afterwards.
//
// ClickHouse reads whole granules of rows, in which recent ones lie among all others. So the more sessions
// share a query, the less each costs, and only memory and time set a bound.
type portion struct {
	size, most int64
	// budget is what a portion should weigh.
	budget int64
}

// learn takes the weight of the last portion.
func (p *portion) learn(items, weight int64) {
	p.size = min(max(1, items*p.budget/max(1, weight)), 4*p.size, p.most)
}

// cut takes a portion off a list.
func cut[T any](list []T, p portion) (taken, rest []T) {
	n := min(len(list), int(p.size))
	return list[:n], list[n:]
}
