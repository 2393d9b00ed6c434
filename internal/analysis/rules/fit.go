package rules

import (
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// actions maps the stem of a verb that changes something to the first verb of its row.
var actions = func() map[string]string {
	byStem := map[string]string{}
	for _, row := range []string{
		"change update modify edit amend adjust correct set switch upgrade downgrade rename reschedule move extend " +
			"rebook postpone",
		"cancel delete remove void revoke terminate close erase unsubscribe",
		"create add book reserve schedule place register enroll submit file raise insert buy purchase",
		"send email mail post forward notify publish text",
		"refund reimburse", "return", "exchange swap replace", "pay charge", "transfer wire", "reset", "restart reboot",
		"deploy release",
		"renew", "freeze block lock suspend disable deactivate pause", "unlock unblock enable activate", "approve grant",
		"assign",
		"save write upload store export", "merge push", "print", "translate", "sign", "archive", "resume reopen", "reject",
		"dispatch ship", "rotate", "stop", "apply", "issue",
	} {
		verbs := strings.Fields(row)
		for _, verb := range verbs {
			byStem[english.Stem(verb)] = verbs[0]
		}
	}
	return byStem
}()

// plainWords say nothing of what a tool is about.
var plainWords = english.StemsOf(`get list search find lookup look read fetch query retrieve show view describe check load run call do make
	detail info information data tool api new current user customer given return record system use`)

// profile is what a tool is for.
type profile struct {
	name   string
	effect english.Effect
	// action is its verb's row in actions, nouns are the rest of its name, and about adds its description.
	action       string
	nouns, about english.Set
	// own are the nouns that no other tool with its action has.
	own english.Set
}

func profileOf(name string, tool *conversation.Tool) *profile {
	p := &profile{
		name: name, effect: english.EffectOfTool(name), nouns: english.Set{}, about: english.Set{}, own: english.Set{},
	}
	parts := english.OfName(name)
	for i, word := range parts {
		stem := english.Stem(word)
		if p.action == "" && p.effect != english.Reads && actionOf(word) != "" {
			p.action = actionOf(word)
		} else if i == 0 && len(parts) == 2 && p.effect == english.UnknownEffect && !plainWords[stem] &&
			actionOf(parts[1]) == "" {
			p.action, p.nouns[stem] = stem, true // a verb that no row has, if it is one
		} else if !plainWords[stem] && !english.IsStopWord(word) {
			p.nouns[stem] = true
		}
	}
	if tool != nil {
		described := english.Split(english.Head(tool.Description, 512))
		for stem := range english.Keywords(append(parts, described...)) {
			if !plainWords[stem] {
				p.about[stem] = true
			}
		}
	}
	return p
}

func (r *reading) toolsOf(agent *conversation.Agent) []*profile {
	profiles, known := r.profiles[agent]
	if known {
		return profiles
	}
	uses := map[[2]string]int{}
	for _, tool := range agent.Tools {
		p := profileOf(tool.Name, tool)
		for noun := range p.nouns {
			uses[[2]string{p.action, noun}]++
		}
		profiles = append(profiles, p)
	}
	for _, p := range profiles {
		for noun := range p.nouns {
			if uses[[2]string{p.action, noun}] == 1 {
				p.own[noun] = true
			}
		}
	}
	r.profiles[agent] = profiles
	return profiles
}

// named counts the nouns that keywords have, whole or as their start: "config" names "configuration".
func named(nouns, keywords english.Set) (n int) {
	for noun := range nouns {
		for end := len(noun); end >= min(3, len(noun)); end-- {
			if keywords[noun[:end]] && (end == len(noun) || end+3 <= len(noun)) {
				n++
				break
			}
		}
	}
	return n
}

// fit scores how well the tool does an action, or with none a look-up, on a topic. It is 0 if it does not.
func (p *profile) fit(action string, topic english.Set) int {
	if action == "" && p.effect == english.Writes || action != "" && !p.does(action) {
		return 0
	}
	score := 2*named(p.nouns, topic) + named(p.own, topic)
	if shared := p.about.Shared(topic); score > 0 || shared >= 2 {
		return score + shared
	}
	return 0
}

func (p *profile) does(action string) bool {
	if p.effect == english.Reads || action == "" {
		return false
	}
	for stem := range p.about {
		if actions[stem] == action {
			return true
		}
	}
	return p.action == action
}

// bestFit gives the agent's tool that fits best, or nil.
func (r *reading) bestFit(agent *conversation.Agent, action string, topic english.Set) (best *profile) {
	top := 0
	for _, p := range r.toolsOf(agent) {
		if score := p.fit(action, topic); score > top {
			best, top = p, score
		}
	}
	return best
}

// actionIn gives the action of the first verb among words that has one.
func actionIn(sentence []string) string {
	for i, word := range sentence {
		if action := actionOf(word); action != "" && (i == 0 || !determiners[sentence[i-1]]) {
			return action
		}
	}
	return ""
}

// actionOf gives a verb's row. A noun such as "payment" has none, although its stem does.
func actionOf(word string) string {
	if noun := strings.TrimSuffix(word, "s"); strings.HasSuffix(noun, "ment") || strings.HasSuffix(noun, "tion") {
		return ""
	}
	return actions[english.Stem(word)]
}

var determiners = english.SetOf("a an the my your our their this that any")

func union(sets ...english.Set) english.Set {
	all := english.Set{}
	for _, set := range sets {
		for word := range set {
			all[word] = true
		}
	}
	return all
}

// without gives the words of a set that are in none of the others.
func without(set english.Set, others ...english.Set) english.Set {
	rest := english.Set{}
next:
	for word := range set {
		for _, other := range others {
			if other[word] {
				continue next
			}
		}
		rest[word] = true
	}
	return rest
}
