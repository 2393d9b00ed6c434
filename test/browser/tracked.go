package browser

import (
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
)

// tracked is a build with a bloated prompt and one without. The second runs tomorrow, and so after any fix that a test marks.
func tracked() (requests []otlp.Request) {
	for n := range 5 {
		requests = append(requests,
			problemstest.Run{Session: fmt.Sprint("old", n), Build: "1.0", Bloated: true, Start: time.Now().AddDate(0, 0, -n)}.Request(),
			problemstest.Run{Session: fmt.Sprint("new", n), Build: "1.1", Start: time.Now().AddDate(0, 0, 1)}.Request())
	}
	return requests
}
