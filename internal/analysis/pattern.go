package analysis

import (
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

func delegationView(s *conversation.Conversation) record.DelegationView {
	view := record.DelegationView{Handoffs: []record.Handoff{}}
	at := map[record.Handoff]int{}
	for _, step := range s.Steps {
		if !step.Delegates() {
			continue
		}
		edge := record.Handoff{From: step.Agent.Name, To: step.Handoff.To}
		if _, known := at[edge]; !known {
			at[edge], view.Handoffs = len(view.Handoffs), append(view.Handoffs, edge)
		}
		view.Handoffs[at[edge]].Count++
	}
	receivers, mutual, widest := map[string]int{}, false, 0
	for edge := range at {
		_, back := at[record.Handoff{From: edge.To, To: edge.From}]
		receivers[edge.From]++
		mutual, widest = mutual || back && edge.From != edge.To, max(widest, receivers[edge.From])
	}
	switch {
	case len(at) == 0 && len(s.Agents) <= 1:
		view.Pattern = "single"
	case len(at) == 0:
		view.Pattern = "independent"
	case mutual:
		view.Pattern = "peer"
	case len(receivers) == 1:
		view.Pattern = "supervisor"
	case widest == 1:
		view.Pattern = "chain"
	default:
		view.Pattern = "hierarchy"
	}
	return view
}
