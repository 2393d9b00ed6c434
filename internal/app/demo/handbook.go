package demo

import (
	"math/rand/v2"
	"strings"
)

// The handbook's story: a second service, whose new build is as good as the old one.
const (
	docsService    = "demo-docs"
	newDocsFromDay = 8
)

var librarian = role{
	name: "librarian", model: "claude-sonnet-4-5",
	prompt: "You answer the staff's questions from the handbook. " +
		"Search it, read the page, and quote no more than needed.",
	tools: map[string]string{
		"search_handbook": "Gives the pages that have some words.",
		"read_page":       "Gives the text of a page.",
	},
}

type topic struct{ page, question, answer string }

var topics = []topic{
	{"holidays", "How many days of holiday can I carry over?",
		"Five days can be carried over, until the end of March."},
	{"expenses", "Who approves a train ticket?", "Your team's lead approves travel, before it is booked."},
	{"laptops", "My laptop is slow. When is it replaced?",
		"Laptops are replaced after three years, or when they fail."},
	{"on-call", "Is a night on call paid?", "A night on call is paid, and earns a free morning."},
	{"discounts", "Do we get a discount in the shop?", "Staff get a fifth off everything but gift cards."},
}

func answerFromDocs(s slot, random *rand.Rand) *run {
	build := "0.8"
	if s.day() >= newDocsFromDay {
		build = "0.9"
	}
	r := newRun(s, random, object{
		"service.name": docsService, "service.version": build, "team": "people",
		"deployment.environment.name": "production",
		"user.email":                  oneOf(random, "hana", "ivo", "jun") + "@example.com",
	})
	asked := oneOf(random, topics...)
	a := r.start(nil, librarian, asked.question)
	searches := 1
	if random.IntN(10) == 0 {
		searches = 3
	}
	for range searches {
		a.call("search_handbook", object{"words": strings.ToLower(asked.question)},
			object{"pages": []string{asked.page}})
	}
	a.call("read_page", object{"page": asked.page}, asked.answer+" Ask the people team if your case is different.")
	a.reply(asked.answer)
	r.score("helpfulness", float64(65+random.IntN(36))/100, "")
	return r
}
