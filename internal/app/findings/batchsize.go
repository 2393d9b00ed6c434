package findings

// batchSize is how many items to take at a time, when their weight is known only afterwards.
//
// ClickHouse reads whole granules of rows, in which recent ones lie among all others. So the more sessions
// share a query, the less each costs, and only memory sets a bound.
type batchSize struct {
	size, most int64
	// budget is what a batch should weigh.
	budget int64
}

// adjust takes the weight of the last batch.
func (b *batchSize) adjust(items, weight int64) {
	b.size = min(max(1, items*b.budget/max(1, weight)), 4*b.size, b.most)
}
