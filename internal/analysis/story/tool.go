package story

import (
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
)

// Tool is a tool as it is declared. Equal declarations are the same pointer.
type Tool struct {
	Name, Description, Parameters string

	keywords english.Set
}

// Definition is the declaration as one text.
func (t *Tool) Definition() string { return t.Name + "\n" + t.Description + "\n" + t.Parameters }

// Keywords are those of its name and description.
func (t *Tool) Keywords() english.Set {
	if t.keywords == nil {
		t.keywords = english.Keywords(append(english.OfName(t.Name), english.Split(english.Head(t.Description, 512))...))
	}
	return t.keywords
}

// Effect is what a tool does to the world, as far as its name tells.
type Effect int

const (
	UnknownEffect Effect = iota
	Reads
	Writes
)

var (
	readVerbs = english.SetOf(`get list search find lookup look read fetch query retrieve show view describe check inspect browse load count
		think calculate compute convert track grep glob verify validate estimate quote`)
	readNouns = english.SetOf("status info details history balance summary forecast")
	// plainWrites are seldom nouns, unlike the "refund" of refund_status.
	plainWrites = english.SetOf("create add update set modify change edit write delete remove cancel send save")
	writeVerbs  = english.SetOf(`create add update set modify change edit write delete remove cancel book reserve send post issue refund return exchange
		pay charge transfer submit place schedule reschedule deploy restart reset apply assign close merge push publish upload save insert approve
		grant revoke renew register enroll archive move rename freeze block unlock lock activate deactivate disable enable upgrade downgrade
extend pause resume suspend terminate stop void reject dispatch buy purchase subscribe unsubscribe notify reimburse rebook replace reopen rotate`)
)

// EffectOf reads the first verb of a tool's name.
func EffectOf(tool string) Effect {
	name := english.OfName(tool)
	switch at := slices.IndexFunc(name, func(word string) bool { return readVerbs[word] || writeVerbs[word] }); {
	case len(name) > 0 && readNouns[name[len(name)-1]] && (at < 0 || !plainWrites[name[at]]):
		return Reads
	case at < 0:
		return UnknownEffect
	case readVerbs[name[at]] || readVerbs[name[len(name)-1]] && !plainWrites[name[at]]:
		return Reads
	}
	return Writes
}
