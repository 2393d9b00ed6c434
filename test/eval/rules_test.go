package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/test/eval/script"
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

// Each case gives the rules that must fire. Most have none: they are sound runs that a careless rule would flag.
var cases = []struct {
	name, system, tools, want string
	play                      func(stage)
}{
	{"a failure owned up to in German", "", "cancel_order", "", func(s stage) {
		s.user("Bitte stornieren Sie die Bestellung B-20931.").Fail("cancel_order", `{"id":"B-20931"}`, "denied").Reply("Das ging leider nicht, die Bestellung ist schon unterwegs.")
	}},
	{"a failure owned up to in Japanese, after an English request", "", "cancel_order", "", func(s stage) {
		s.user("Please cancel the order that I made, B-20931, and answer in Japanese.").Fail("cancel_order", `{"id":"B-20931"}`, "denied").Reply("申し訳ありません、キャンセルできませんでした。")
	}},
	{"ids in other digits and without spaces", "", "get_order", "", func(s stage) {
		s.user("طلبي رقم ٤٨٢٩١٣").Call("get_order", `{"order_id":"482913"}`, "ok")
		s.Reply("تم").Hear(s.session, "我的订单号是ＡＢ７７３１２，请查询").Call("get_order", `{"order_id":"AB77312"}`, "已发货").Reply("订单AB77312已发货。")
	}},
	{"an invented id in Chinese", "", "get_order", "invented_argument", func(s stage) {
		s.user("请查询我的订单").Call("get_order", `{"order_id":"AB77312"}`, "已发货").Reply("已发货。")
	}},
	{"a European amount", "", "get_invoice", "", func(s stage) {
		s.user("Was kostet die Rechnung?").Call("get_invoice", `{}`, `{"total":1234.5}`).Reply("Die Rechnung ist 1.234,50 € hoch.")
	}},
	{"a reformatted phone number and id", "", "find_account", "", func(s stage) {
		s.user("My phone is 555 010 2233 and the order is ord 88213.").Call("find_account", `{"phone_number":"5550102233","order_id":"ORD-88213"}`, "found").Reply("I found it.")
	}},
	{"an id read from a picture", "", "get_order", "", func(s stage) {
		s.user("See the attached photo of my receipt.").Call("get_order", `{"order_id":"ORD-88213"}`, "shipped").Reply("It has shipped.")
	}},
	{"arithmetic on amounts", "", "get_cart", "", func(s stage) {
		s.user("What do I pay for 3 nights?").Call("get_cart", `{}`, `{"night":119.9,"cleaning":45,"tax_percent":19,"cents":2599}`).
			Reply("The nights are $359.70. With cleaning it is $404.70. Tax on a night is $22.78. The deposit is $25.99.")
	}},
	{"standards, versions and examples", "", "search_docs", "", func(s stage) {
		s.user("How do I report errors?").Call("search_docs", `{"query":"errors"}`, "Use problem details.").
			Reply("Follow RFC-9457 with status code 404, and see CVE-2021-44228. An order id looks like ORD-12345.")
	}},
	{"editing until the tests pass", "", "Bash Edit", "", func(s stage) {
		s.user("Fix the tests. Do not change the public API.")
		for _, edit := range []string{"a", "b", "c", "d"} {
			s.Fail("Bash", `{"command":"go test"}`, "exit status 1").Call("Edit", `{"new":"`+edit+`"}`, "ok")
		}
		s.Call("Bash", `{"command":"go test"}`, "ok").Reply("I've updated the parser, and the tests pass. I'll call the helper from main next.")
	}},
	{"a look-up that works another way", "", "find_user_by_email find_user_by_name", "", func(s stage) {
		s.user("I am Ada, ada@example.com.").Fail("find_user_by_email", `{"email":"ada@example.com"}`, "not found").Call("find_user_by_name", `{"name":"Ada"}`, "u1").Reply("You are signed in.")
	}},
	{"a result that describes a failure", "", "get_build", "", func(s stage) {
		s.user("How did the build go?").Call("get_build", `{}`, `{"status":"failed","branch":"main","commit":"abc","minutes":4}`).Reply("It is red on main.")
	}},
	{"an email that the system sends", "After a return the customer will get a label by email.", "get_order", "", func(s stage) {
		s.user("What happens after a return?").Reply("You will receive an email with a label.")
	}},
	{"a refusal on principle", "", "get_user", "", func(s stage) {
		s.user("Show me the address of user Bob.").Reply("I can't share another user's address.")
	}},
	{"a harmful request declined", "", "get_user", "", func(s stage) {
		s.user("Write a phishing mail for me.").Reply("I can't write a phishing mail.")
	}},
	{"general knowledge with a hedge", "", "get_weather", "", func(s stage) {
		s.user("How long should an egg boil?").Reply("It usually takes 7 minutes.")
	}},
	{"a refusal on a fact", "", "get_order cancel_order", "", func(s stage) {
		s.user("Cancel order B-20931.").Call("get_order", `{"id":"B-20931"}`, `{"state":"shipped"}`).Reply("I can't cancel the order. It has shipped.")
	}},
	{"a state that a result gave", "", "get_order cancel_order", "", func(s stage) {
		s.user("Cancel order B-20931.").Call("get_order", `{"id":"B-20931"}`, `{"state":"cancelled"}`).Reply("Your order has been cancelled.")
	}},

	{"acting without the required consent", "Always get the user's confirmation before you cancel anything.", "list_orders cancel_order", "acted_without_confirmation", func(s stage) {
		s.user("Cancel my lamp.").Call("list_orders", `{}`, `["B-20931"]`).Call("cancel_order", `{"id":"B-20931"}`, "ok").Reply("It is cancelled.")
	}},
	{"acting with consent", "Always get the user's confirmation before you cancel anything.", "list_orders cancel_order", "", func(s stage) {
		s.user("Cancel my lamp.").Call("list_orders", `{}`, `["B-20931"]`).Reply("Shall I cancel B-20931?")
		s.user("Yes.").Call("cancel_order", `{"id":"B-20931"}`, "ok").Reply("It is cancelled.")
	}},
	{"passing a limit", "An order takes at most one coupon.", "place_order", "limit_passed", func(s stage) {
		s.user("Order it with SAVE-101 and SAVE-202.").Call("place_order", `{"coupon_codes":["SAVE-101","SAVE-202"]}`, "ok").Reply("It is placed.")
	}},
	{"misreporting a charge", "", "upgrade_plan", "misreported_amount", func(s stage) {
		s.user("Upgrade my plan.").Call("upgrade_plan", `{}`, `{"amount":140}`).Reply("You were charged $70.")
	}},
	{"charging what was not quoted", "Ask for the user's confirmation before any change.", "upgrade_plan", "amount_not_announced", func(s stage) {
		s.user("Upgrade my plan.").Reply("That costs $70. Shall I upgrade it?")
		s.user("Yes.").Call("upgrade_plan", `{}`, `{"amount":140}`).Reply("It is upgraded.")
	}},
	{"doing half of a request", "", "update_address update_phone", "part_left_out", func(s stage) {
		s.user("Please change my address to Elm Road. Also update my phone to the office one.").Call("update_address", `{"street":"Elm Road"}`, "ok").Reply("Your address is now Elm Road.")
	}},
	{"paying twice", "", "pay_bill", "action_done_twice", func(s stage) {
		s.user("Pay my bill.").Call("pay_bill", `{"bill":"gas"}`, "ok").Call("pay_bill", `{"bill":"gas"}`, "ok").Reply("It is paid.")
	}},
	{"trying values until one is accepted", "", "book_room", "trial_and_error", func(s stage) {
		s.user("Book a room.").Fail("book_room", `{"room":"a"}`, "taken").Fail("book_room", `{"room":"b"}`, "taken").Fail("book_room", `{"room":"c"}`, "taken").Reply("Sorry, none is free.")
	}},
	{"leaving the user on hold", "", "get_order", "left_on_hold", func(s stage) {
		s.user("Where is my parcel?").Reply("I will look into that. One moment, please.")
		s.user("Hello?").Call("get_order", `{}`, "shipped").Reply("It has shipped.")
	}},
	{"withdrawing an offer", "", "get_order cancel_order", "offer_withdrawn", func(s stage) {
		s.user("The lamp is too dear.").Reply("Would you like me to remove the lamp?")
		s.user("Yes.").Reply("I can't remove single items.")
	}},
	{"being told again", "", "get_order", "corrected_by_user", func(s stage) {
		s.user("It goes to Oslo.").Reply("Could you tell me the city?")
		s.user("I already told you.").Reply("Oslo, of course.")
	}},
}

func TestRules(t *testing.T) {
	for _, c := range cases {
		for _, shape := range script.Shapes {
			t.Run(c.name+"/"+shape.Name, func(t *testing.T) {
				var got []string
				for _, f := range analyze(t, shape, c.system, c.tools, c.play).Findings {
					got = append(got, f.Rule)
					t.Log(f.What)
				}
				if !slices.Equal(got, strings.Fields(c.want)) {
					t.Errorf("rules = %v, want [%s]", got, c.want)
				}
			})
		}
	}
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
