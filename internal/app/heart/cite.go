package heart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// maxCitations bounds the look-ups for one reply.
const maxCitations = 50

// citation matches code, which is left alone; a link to a trace or a span; or a span as the tools name it, which small models copy.
var citation = regexp.MustCompile("(?s:```.*?```)|`[^`\n]*`" +
	`|\[([^\[\]\n]*)\]\([^()\s]*/traces/([^/?#()\s]+)(?:(?:\?span=|\?span_id=|/spans/)([^&()\s]+))?[^()\s]*\)` +
	`|trace_id=([0-9a-f]{32}),? span_id=([0-9a-f]{16})`)

// checkCitations leaves a reply with only such links to spans as open.
func checkCitations(ctx context.Context, api tools.API, reply string) string {
	missing := map[string]bool{}
	return citation.ReplaceAllStringFunc(reply, func(cited string) string {
		match := citation.FindStringSubmatch(cited)
		trace, span := cmp.Or(match[2], match[4]), cmp.Or(match[3], match[5])
		if trace == "" {
			return cited
		}
		label, link, route := cmp.Or(match[1], "span "+span), "/traces/"+trace, "/traces/"+apiclient.Segment(trace)
		if span != "" {
			link, route = link+"?span="+span, route+"/spans/"+apiclient.Segment(span)
		}
		if _, checked := missing[link]; !checked {
			if len(missing) == maxCitations {
				return label
			}
			problem, refused := errors.AsType[*apiclient.Problem](api.Do(ctx, http.MethodGet, tools.Path(route), nil, nil))
			missing[link] = refused && problem.Status < http.StatusInternalServerError
		}
		if missing[link] {
			return label + " (cites a span that does not exist)"
		}
		return fmt.Sprintf("[%s](%s)", label, link)
	})
}
