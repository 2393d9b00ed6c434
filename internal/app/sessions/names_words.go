package sessions

import (
	"regexp"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

var (
	adjectives = strings.Fields(`able agile airy alert amber ample apt azure balmy bold brave breezy bright brisk bronze busy
		calm candid cheery civil clear clever coral cosmic cosy crisp curious dapper daring deft dewy dusky
		eager early earnest easy elder even fabled fair fancy fine firm fleet fluent fond frank fresh
		gentle gifted glad glossy golden grand green handy happy hardy hazel hearty honest humble ivory jade
		jolly jovial keen kind lavish light lilac limber lively lofty loyal lucid lucky lunar mellow merry
		mighty mild misty modest neat nimble noble olive patient placid plucky polar polite prime proud quick
		quiet rapid ready regal robust rosy royal rustic sandy serene sharp shiny silent silver sleek smooth
		snug solar spry steady stout sturdy sunny swift tidy tranquil true vivid warm wise witty zesty`)
	nouns = strings.Fields(`acorn alder aspen badger bamboo basin bay beacon bear beaver beech birch bison breeze brook canyon
		cedar cliff clover comet condor cove crane creek cricket crow cypress daisy deer delta dolphin dove
		dune eagle egret elk elm ember falcon fern ferret finch fjord forest fox gazelle gecko glacier
		glade grove gull harbor hare hawk heath heron hill holly ibis iris island ivy jaguar jay
		juniper kestrel kite koala lagoon lake larch lark laurel lemur lily linden lion llama lotus lynx
		magpie maple marten meadow mesa moose moss moth newt oak ocean orca orchid oriole osprey otter
		owl panda peak pebble pelican pine plover pond poppy puffin puma quail raven reed reef ridge
		river robin sage salmon seal sparrow spruce stork swan tern thrush tiger trout tulip willow wren`)
	// stems make compound nouns, such as snowfalcon, for a day whose plain names run short.
	stems = strings.Fields(`ash bell blue cloud copper dawn day dew dusk field fire flint fog frost gold grey
		ice iron leaf marsh mist moon night north rain red rock salt sand sea shore sky
		snow south spring star stone storm sun tide vale water west wild wind wing winter wood`)
)

var form = regexp.MustCompile(`^\d{6}-[a-z]+-[a-z]+$`)

// resemblesName reports whether text has the form of a name.
func resemblesName(text string) bool { return form.MatchString(text) }

// candidate is the name to try at an attempt, counted from 0. Later attempts draw from ever more names:
// 16,384 at first, and 48 times as many with each stem.
func candidate(session string, start time.Time, attempt int) string {
	bits := xxh3.HashStringSeed(session, uint64(attempt))
	pick := func(words []string) string {
		word := words[bits%uint64(len(words))]
		bits /= uint64(len(words))
		return word
	}
	adjective, noun := pick(adjectives), pick(nouns)
	for range (attempt + 2) / 4 {
		noun = pick(stems) + noun
	}
	return start.UTC().Format("060102") + "-" + adjective + "-" + noun
}
