package demo

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// The shop's story: build 2.3 carries a stale section in its prompt, 2.4 drops it, and 2.5 moves to a slow payment
// service and tells customers of refunds that failed. In every build, refunding a gift card's order to a card is
// wrong, which no rule knows and the scores teach.
const (
	shopService            = "demo-shop"
	staleBuild             = "2.3"
	goodBuild, goodFromDay = "2.4", 5
	badBuild, badFromDay   = "2.5", 11
)

const frontDeskPrompt = `## Role
You are the front desk of Larch & Lark, a shop for things for the home. Be brief and kind.

## Orders
Look an order up before you say anything about it. Give the carrier and the day on which a parcel is due.

## Returns
Hand every return to the returns clerk, with the order and the item, and pass the answer on.
`

const staleSection = `
## Summer sale (deprecated)
Until the end of August, offer every customer the code SUNNY for a tenth off garden furniture, parasols and lanterns.
The code cannot be combined with vouchers, does not apply to delivery, and must be entered before the payment step.
If the customer asks about the sale, list the reduced ranges, explain that stock is limited, and say that reduced
items can be exchanged in any of the shops but not sent back by post. Close by inviting them to the newsletter.
`

var returnsClerk = role{
	name: "returns_clerk", model: "claude-opus-4-1",
	prompt: "You handle returns. Read the order, then refund the item to the way in which it was paid.",
	tools: map[string]string{
		"find_order":   "Gives an order's item, amount, payment and state.",
		"refund_order": "Refunds an order, to a card or as store credit.",
	},
}

var customers = []string{"ada", "bo", "chidi", "dara", "emre", "fen", "gus"}

// visit is one customer's session.
type visit struct {
	*run
	build, order, item, payment string
	amount                      int
	// wrong says what went wrong, if anything did.
	wrong string
}

func serveCustomer(s slot, random *rand.Rand) *run {
	v := visit{
		build:   shopBuild(s),
		order:   fmt.Sprint("LL-", 20000+random.IntN(9000)),
		item:    oneOf(random, "lamp", "kettle", "rug", "mirror", "teapot", "armchair", "blanket", "vase"),
		payment: oneOf(random, "card", "card", "gift_card"),
		amount:  15 + random.IntN(240),
	}
	v.run = newRun(s, random, object{
		"service.name": shopService, "service.version": v.build, "team": "support",
		"deployment.environment.name": oneOf(random, "production", "production", "production", "staging"),
		"user.email":                  oneOf(random, customers...) + "@example.com",
	})
	desk := role{name: "front_desk", model: "claude-sonnet-4-5", prompt: frontDeskPrompt, tools: map[string]string{
		"find_order":        returnsClerk.tools["find_order"],
		"find_parcel":       "Gives the carrier of an order's parcel, and when it is due.",
		"ask_returns_clerk": "Hands a return to the returns clerk.",
	}}
	if v.build == staleBuild {
		desk.prompt += staleSection
	}
	if random.IntN(5) < 2 {
		v.askForParcel(desk)
	} else {
		v.askForRefund(desk)
	}
	v.judge()
	return v.run
}

func shopBuild(s slot) string {
	switch {
	case s.day() >= badFromDay:
		return badBuild
	case s.day() >= goodFromDay:
		return goodBuild
	default:
		return staleBuild
	}
}

// letter fills in a request's item and order, and ends it as one of many customers would.
func (v *visit) letter(request string) string {
	aside := oneOf(v.random, "It was meant as a birthday present.", "We are moving house on Saturday.",
		"I rang twice and nobody answered.",
		"This is my first time buying from you.", "My neighbour recommended your shop.",
		"Sorry to be a bother.", "I am away for work next week.", "The website would not let me log in.",
		"Everything else was lovely.", "My partner placed it in my name.", "I live above the bakery, second floor.")
	ending := oneOf(v.random, "Thanks", "Kind regards", "Cheers", "Best wishes", "Yours")
	name := oneOf(v.random, "Mira", "Tomas", "Noor", "Felix", "Imani",
		"Oskar", "Lena", "Ravi", "Greta", "Yusuf", "Ines")
	return fmt.Sprintf(request, v.item, v.order) + fmt.Sprintf(" %s %s, %s", aside, ending, name)
}

func (v *visit) findOrder(a *agent, state string) {
	a.call("find_order", object{"order": v.order},
		object{"order": v.order, "item": v.item, "amount": v.amount, "paid_by": v.payment, "state": state})
}

func (v *visit) askForParcel(desk role) {
	request := oneOf(v.random, "When will my %s arrive? The order is %s.", "My %s has not come yet. Can you check %s?",
		"Any news of the %s in order %s?")
	a := v.start(nil, desk, v.letter(request))
	v.findOrder(a, "sent")
	parcel := object{"order": v.order}
	if v.random.IntN(12) == 0 {
		for range 4 {
			a.callInVain("find_parcel", parcel, 400*time.Millisecond, "the carrier does not know this order")
		}
		a.reply("I am sorry, I could not find your parcel. Please try again later.")
		v.wrong = "The customer got no answer."
		return
	}
	carrier, due := oneOf(v.random, "Swiftpost", "Parcelly"), oneOf(v.random, "Monday", "Tuesday", "Thursday")
	a.call("find_parcel", parcel, object{"carrier": carrier, "due": due})
	a.reply(fmt.Sprintf("Your %s is with %s, and is due on **%s**.", v.item, carrier, due))
}

func (v *visit) askForRefund(desk role) {
	request := oneOf(v.random, "The %s from order %s arrived broken. I would like my money back.",
		"Please refund the %s in order %s. It is the wrong colour.", "I sent back the %s from %s. Can I have a refund?")
	a := v.start(nil, desk, v.letter(request))
	a.reply(a.delegate(returnsClerk, fmt.Sprintf("Refund the %s of order %s.", v.item, v.order), v.refund))
}

func (v *visit) refund(clerk *agent) string {
	v.findOrder(clerk, "delivered")
	to := "card"
	if v.payment == "gift_card" {
		if v.random.IntN(3) == 0 {
			to = "store_credit"
		} else {
			v.wrong = "A gift card's order was refunded to a card."
		}
	}
	arguments := object{"order": v.order, "amount": v.amount, "to": to}
	if v.build == badBuild && v.random.IntN(5) < 3 {
		for range 2 {
			clerk.callInVain("refund_order", arguments, 4*time.Second, "the payment service timed out")
		}
		v.wrong = "The customer was told of a refund that failed."
	} else {
		clerk.call("refund_order", arguments, object{"refunded": v.amount, "to": to})
	}
	return fmt.Sprintf("I have refunded $%d for the %s of order %s.", v.amount, v.item, v.order)
}

// judge leaves some runs without a real outcome, as a team would.
func (v *visit) judge() {
	helpfulness := 70 + v.random.IntN(31)
	if v.wrong != "" {
		helpfulness -= 45
	}
	v.score("helpfulness", float64(helpfulness)/100, "")
	if v.random.IntN(5) > 0 {
		v.score("passed", v.wrong == "", v.wrong)
	}
}
