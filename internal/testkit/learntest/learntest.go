// Package learntest makes up runs of a shop's agent, for the tests of learning.
package learntest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/synapsee/synapsee/internal/testkit/script"
)

// Words are random, so that texts share nothing by design.
func Words(random *rand.Rand, alphabet, between string, n int) string {
	letters, words := []rune(alphabet), make([]string, n)
	for i := range words {
		// Few words are common, and many are rare.
		own := rand.New(rand.NewPCG(uint64(random.ExpFloat64()*random.ExpFloat64()*400), 0))
		for range 3 + own.IntN(4) {
			words[i] += string(letters[own.IntN(len(letters))])
		}
	}
	return strings.Join(words, between)
}

// Latin is an alphabet for Words.
const Latin = "abcdefghijklmnopqrstuvwxyz"

// Refund is a run in which the agent looks around a little, refunds an amount by a method, and replies.
func Refund(random *rand.Rand, request string, amount int, method, reply string) *script.Session {
	s, agent := script.New(script.GenAI), &script.Agent{Name: "clerk", System: "You refund orders."}
	agent.Hear(s, request)
	for range random.IntN(4) {
		agent.Call("look_up", fmt.Sprintf(`{"page":%d}`, random.IntN(1000)), Words(random, Latin, " ", 20))
	}
	agent.Call("refund", fmt.Sprintf(`{"amount":%d,"method":%q}`, amount, method), "Done.").Reply(reply)
	return s
}
