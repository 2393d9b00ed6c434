package load

import (
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// checkShapes are what teams write. Half name a tool, and the others read every call or the whole session.
var checkShapes = []apitypes.Check{
	{When: "call.tool == 'refund_#' && call.arguments.amount > 500 && !before.exists(c, c.tool == 'approve')"},
	{When: "call.tool in ['delete_#', 'drop_#']"},
	{When: "call.tool == 'cancel_#' && !after.exists(c, c.tool == 'send_email')"},
	{When: "call.tool == 'search_#' && call.result.hits.size() == 0"},
	{When: "call.tool == 'transfer_#' && !call.arguments.to.startsWith('DE')"},
	{When: "has(call.arguments) && has(call.arguments.amount_#) && call.arguments.amount_# > 500"},
	{When: "call.failed && before.exists(c, c.failed && c.tool == call.tool) && call.duration_ms > 9000#"},
	{Each: apitypes.EachModelCall, When: `call.text.matches(r'(?i)\b(guarantee#|risk.free#)')`},
	{Each: apitypes.EachModelCall, When: "call.text.contains('internal note #')"},
	{Each: apitypes.EachSession, When: "session.input_tokens > 900000# || session.errors > 100#"},
}

// Checks gives different checks that match nothing in a load. Those that read content fail where a runtime hides it.
func Checks(n int) (checks []apitypes.Check) {
	for i := range n {
		check := checkShapes[i%len(checkShapes)]
		check.ID, check.When = fmt.Sprint("check-", i), strings.ReplaceAll(check.When, "#", fmt.Sprint(i))
		checks = append(checks, check)
	}
	return checks
}
