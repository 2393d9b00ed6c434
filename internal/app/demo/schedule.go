package demo

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"time"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Made-up runs start in numbered slots of time. All that happens in one follows from its number.
const (
	slotLength = 30 * time.Minute
	slotsADay  = int(24 * time.Hour / slotLength)
	slots      = 14 * slotsADay
	// longestRun keeps a run from ending in the future.
	longestRun = 2 * time.Minute
)

type slot struct {
	number int
	start  time.Time
}

var sessionPattern = regexp.MustCompile(`^made-up-(\d{4,8})$`)

func sessionOf(number int) string { return fmt.Sprintf("made-up-%04d", number) }

func numberOf(session string) (number int, isMadeUp bool) {
	match := sessionPattern.FindStringSubmatch(session)
	if match == nil {
		return 0, false
	}
	number, _ = strconv.Atoi(match[1])
	return number, true
}

// madeUp gives the runs of the two weeks up to now, without those up to the last that was sent.
func madeUp(last *slot, now time.Time) (requests []otlp.Request, err error) {
	if last == nil {
		last = &slot{-1, now.Add(-longestRun - time.Duration(slots)*slotLength)}
	}
	due := int(now.Add(-longestRun).Sub(last.start) / slotLength)
	for ahead := max(1, due-slots+1); ahead <= due; ahead++ {
		s := slot{last.number + ahead, last.start.Add(time.Duration(ahead) * slotLength)}
		r := s.play()
		if r == nil {
			continue
		}
		request, err := r.request()
		if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// play gives nil for a slot in which nobody came. Business grows over the first two weeks.
func (s slot) play() *run {
	random := rand.New(rand.NewPCG(uint64(s.number), 1))
	busy := 0.55 + 0.35*min(1, float64(s.number)/float64(slots))
	switch chance := random.Float64(); {
	case chance > busy:
		return nil
	case chance < busy/4:
		return answerFromDocs(s, random)
	default:
		return serveCustomer(s, random)
	}
}

// day counts from the start of the first two weeks.
func (s slot) day() int { return s.number / slotsADay }
