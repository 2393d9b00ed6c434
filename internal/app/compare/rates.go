package compare

// A tally counts something bad in the runs of one side.
type tally struct {
	// seen is of the runs that got to their end and could have shown it.
	seen share
	// lost is of all runs: those that did not get to their end.
	lost share
}

// atWorst takes each lost run to have had it.
func (t tally) atWorst() share { return share{t.seen.hits + t.lost.hits, t.seen.runs + t.lost.hits} }

// ofAll is the runs that had it or were lost, among all. It is the same on two sides that differ by chance alone.
func (t tally) ofAll() share { return share{t.seen.hits + t.lost.hits, t.lost.runs} }

type tallies struct{ before, after tally }

func always(*Run) bool { return true }

func never(*Run) bool { return false }

func (rs runs) tally(could, has, lost func(*Run) bool) tally {
	t := tally{lost: rs.share(lost)}
	for _, r := range rs {
		switch {
		case lost(r):
		case has(r):
			t.seen.hits++
			t.seen.runs++
		case could(r):
			t.seen.runs++
		}
	}
	return t
}

func (j *judge) tally(could, has, lost func(*Run) bool) tallies {
	return tallies{j.before.tally(could, has, lost), j.after.tally(could, has, lost)}
}

// A trend is how something bad has moved.
type trend int

const (
	steady trend = iota
	fell
	// mayHaveRisen says that it rose if the lost runs had it.
	mayHaveRisen
	rose
)

// trend is built so that a later run which is lost, or gains a hit, cannot bring about a fall or end a rise:
// at most it turns a rise into mayHaveRisen, and that only if earlier runs were lost too.
func (j *judge) trend(t tallies, level float64) trend {
	before, after := t.before, t.after
	atWorst := j.rises(before.seen, after.atWorst(), level)
	// Where runs are lost on both sides, atWorst alone would find a rise between any two large groups.
	// So the runs that had it or were lost must have grown too, though on far weaker evidence.
	grew := after.ofAll().rate()-before.ofAll().rate() > min(slip, before.lost.rate()) &&
		j.rises(before.ofAll(), after.ofAll(), 10*level)
	switch {
	case atWorst && before.lost.hits == 0,
		// Every tally has the same lost runs, so this test is made many times over, and gets less of the level.
		before.seen.runs > 0 && j.rises(before.atWorst(), after.ofAll(), level/4),
		grew && j.rises(before.seen, after.seen, level):
		return rose
	case grew && atWorst:
		return mayHaveRisen
	case before.seen.hits == 0:
		return steady
	case j.rises(after.atWorst(), before.seen, level), j.rises(after.atWorst(), before.ofAll(), level):
		return fell
	}
	return steady
}

// rises reports whether the second share is the greater, by more than chance would give at a level.
func (j *judge) rises(first, second share, level float64) bool {
	switch {
	case first.runs == 0 || second.rate() <= first.rate():
		return false
	case j.pair:
		return true
	case first.hits == 0 && second.hits == second.runs && min(first.runs, second.runs) >= minRuns:
		return true // chance gives that once in 1,000 tries at most, however small the level is
	}
	return chanceOfRise(first, second) <= level
}

// note files a trend. Where the runs that were seen do not show it, the lost ones are the reason.
func (j *judge) note(moved trend, t tallies, told string) {
	before, after := t.before.seen.rate(), t.after.seen.rate()
	switch {
	case moved == rose && after > before:
		j.worse = append(j.worse, told)
	case moved == rose:
		j.worse = append(j.worse, j.outcomes())
	case moved == mayHaveRisen && after > before:
		j.doubts = append(
			j.doubts,
			told+" That is more than chance if the runs that ended early would have had it too.",
		)
	case moved == mayHaveRisen:
		j.doubtOutcomes()
	case moved == fell && after < before:
		j.better = append(j.better, told)
	case moved == fell:
		j.better = append(j.better, j.outcomes())
	}
}
