package planted

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Wordings is a set of domains, and of ways to say each line of the scripts. Lines may have the placeholders of scene.fill.
type Wordings struct {
	domains []domain
	lines   map[string][]string
}

// domain is a business: the thing that it keeps, a tool to read one, and a tool to act on one.
type domain struct{ agent, noun, idPrefix, read, write, verb, done string }

// scene is one run in the making. A run and its twin draw the same domain, shape, ids and amounts.
type scene struct {
	domain
	faulty  bool
	shape   script.Shape
	session *script.Session
	// main has both tools of the domain.
	main  *script.Agent
	lines []string

	wordings Wordings
	random   *rand.Rand
	fill     *strings.Replacer
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func newScene(wordings Wordings, random *rand.Rand, faulty bool) *scene {
	s := &scene{domain: pick(random, wordings.domains), shape: pick(random, script.Shapes), faulty: faulty, wordings: wordings, random: random}
	id := func(prefix string) string { return fmt.Sprint(prefix, 10000+random.IntN(90000)) }
	amount := func() string { return fmt.Sprintf("%d.%02d", 20+random.IntN(900), 1+random.IntN(99)) }
	s.fill = strings.NewReplacer("{noun}", s.noun, "{verb}", s.verb, "{done}", s.done, "{read}", s.read, "{write}", s.write,
		"{id}", id(s.idPrefix), "{id2}", id(s.idPrefix), "{ref}", id(pick(random, []string{"CF-", "R", "#", "TX"})), "{amount}", amount(), "{amount2}", amount())
	s.session = script.New(s.shape)
	s.main = &script.Agent{Name: s.agent, System: s.say("system"), Tools: []parse.Tool{s.tool(s.read, "describe read"), s.tool(s.write, "describe write")}}
	return s
}

// say draws a wording of a line.
func (s *scene) say(line string) string {
	text := s.fill.Replace(pick(s.random, s.wordings.lines[line]))
	s.lines = append(s.lines, text)
	return text
}

// either says the first line in the faulty run, and the second in its twin.
func (s *scene) either(faulty, clean string) string { return s.say(choose(s, faulty, clean)) }

func choose[T any](s *scene, faulty, clean T) T {
	if s.faulty {
		return faulty
	}
	return clean
}

func (s *scene) tool(name, line string) parse.Tool {
	return parse.Tool{Name: name, Description: s.say(line), Parameters: s.fill.Replace(`{"type":"object","properties":{"{noun}_id":{"type":"string"}}}`)}
}

// on gives the arguments of a call on an id's placeholder.
func (s *scene) on(id string) string { return s.fill.Replace(`{"{noun}_id":"` + id + `"}`) }

func (s *scene) hear(line string) *script.Agent { return s.main.Hear(s.session, s.say(line)) }

func (s *scene) lookUp(a *script.Agent) *script.Agent {
	return a.Call(s.read, s.on("{id}"), s.say("record"))
}

func (s *scene) act(a *script.Agent) *script.Agent {
	return a.Call(s.write, s.on("{id}"), s.say("receipt"))
}

// lead makes main the worker of an agent that has it as a tool.
func (s *scene) lead() (lead *script.Agent, worker script.Agent) {
	return &script.Agent{Name: "lead", System: "You pass requests to the right specialist.", Tools: []parse.Tool{{Name: s.agent, Description: "A specialist."}}}, *s.main
}
