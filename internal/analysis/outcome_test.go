package analysis_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

// stage is a session with one agent, whose tools are those that the script names.
type stage struct {
	*script.Agent
	session *script.Session
}

func (s stage) user(text string) *script.Agent { return s.Hear(s.session, text) }

func analyze(t testing.TB, shape script.Shape, system, tools string, play func(stage)) *record.Record {
	t.Helper()
	s := stage{&script.Agent{Name: "helper", System: system}, script.New(shape)}
	for name := range strings.FieldsSeq(tools) {
		s.Tools = append(s.Tools, parse.Tool{Name: name})
	}
	play(s)
	line, err := s.session.Conversation()
	if err != nil {
		t.Fatal(err)
	}
	return analysis.Analyze(line)
}

func TestWordingRulesDoNotCheckOtherLanguages(t *testing.T) {
	area := analyze(t, script.GenAI, "", "get_order", func(s stage) { s.user("Où est ma commande ?").Reply("Je vous appelle demain pour la commande.") }).Areas[record.UnsupportedPromises]
	if area.Checked || !strings.Contains(area.Reason, "English") {
		t.Errorf("got %+v", area)
	}
}

func TestAFaultKeepsItsFingerprintAndIsBlamed(t *testing.T) {
	var prints []string
	for i, id := range []string{"B-20931", "K-77120"} {
		r := analyze(t, script.Shapes[i], "", "cancel_order", func(s stage) {
			s.user("Cancel "+id).Fail("cancel_order", `{"id":"`+id+`"}`, "no access to "+id).Reply("Order " + id + " has been cancelled.")
		})
		if f := r.Findings[0]; r.Reconstruction.Outcome.Status != record.Failed || r.Fault == nil || r.Fault.Agent != "helper" || r.Fault.Step.Step != f.Evidence[0].Step {
			t.Errorf("outcome %+v, fault %+v", r.Reconstruction.Outcome, r.Fault)
		}
		prints = append(prints, r.Findings[0].Fingerprint+r.Findings[0].Title)
	}
	if diff := cmp.Diff(prints[0], prints[1]); diff != "" {
		t.Error(diff)
	}
}

func TestATrimSavesWhatItSays(t *testing.T) {
	const policy = "Greet people by name. Keep personal details out of replies, and give every amount with its currency. Offer one next step at the end.\n"
	play := func(s stage) {
		s.user("Where is my parcel?").Call("get_order", `{}`, "shipped").Reply("It has shipped.")
	}
	for _, prompt := range []string{"# Role\nYou help.\n# Policy\n" + policy + "# Policy again\n" + policy, "You help.\n" + strings.Repeat(policy, 5)} {
		before := analyze(t, script.GenAI, prompt, "get_order", play)
		if len(before.Findings) != 1 {
			t.Fatalf("findings = %+v, want one", before.Findings)
		}
		trim := before.Findings[0].Trim
		at := strings.LastIndex(prompt, trim.Remove)
		trimmed := prompt[:at] + prompt[at+len(trim.Remove):]
		after := analyze(t, script.GenAI, trimmed, "get_order", play)
		saved := before.Reconstruction.InputTokens - after.Reconstruction.InputTokens
		if strings.Count(trimmed, policy) != 1 || len(after.Findings) > 0 || max(saved-trim.TokensSaved, trim.TokensSaved-saved)*5 > saved {
			t.Errorf("estimated %d, saved %d; left %q with findings %+v", trim.TokensSaved, saved, trimmed, after.Findings)
		}
	}
}

func TestOnlyDeedsMendAFailedTurn(t *testing.T) {
	for want, next := range map[record.Status]func(stage){
		record.Failed: func(s stage) { s.user("Thanks!").Reply("You are welcome.") },
		record.Completed: func(s stage) {
			s.user("It is still open.").Call("cancel_order", `{"id":"B-20931"}`, "cancelled").Reply("Order B-20931 has been cancelled.")
		},
	} {
		r := analyze(t, script.GenAI, "", "cancel_order", func(s stage) {
			s.user("Cancel B-20931").Fail("cancel_order", `{"id":"B-20931"}`, "no access").Reply("Order B-20931 has been cancelled.")
			next(s)
		})
		if got := r.Reconstruction.Outcome; got.Status != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
