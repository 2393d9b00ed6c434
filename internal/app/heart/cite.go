package heart

import (
	"context"
	"errors"
	"net/http"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/citation"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// maxCitations bounds the look-ups for one reply.
const maxCitations = 50

// checkCitations leaves a reply with only such links as open for the asker.
func checkCitations(ctx context.Context, api tools.API, reply string) string {
	problems := map[citation.Target]string{}
	return citation.Check(reply, func(target citation.Target) string {
		if _, checked := problems[target]; !checked {
			if len(problems) == maxCitations {
				return "not checked: the reply has too many links"
			}
			problems[target] = lookUp(ctx, api, target)
		}
		return problems[target]
	})
}

func lookUp(ctx context.Context, api tools.API, target citation.Target) (problem string) {
	err := api.Do(ctx, http.MethodGet, tools.Path(target.Route()), nil, nil)
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*apiclient.Problem](err); ok {
		switch refusal.Status {
		case http.StatusNotFound, http.StatusBadRequest, http.StatusUnprocessableEntity:
			return "cites a " + target.Noun() + " that does not exist"
		}
	}
	return "cites a " + target.Noun() + " that could not be checked"
}
