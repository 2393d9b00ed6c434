package english

import (
	"slices"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Effect is what a tool does to the world, as far as its name tells.
type Effect int

const (
	UnknownEffect Effect = iota
	Reads
	Writes
)

var (
	readVerbs = SetOf(`get list search find lookup look read fetch query retrieve show view describe check inspect browse load count
		think calculate compute convert track grep glob verify validate estimate quote`)
	readNouns = SetOf("status info details history balance summary forecast")
	// plainWrites are seldom nouns, unlike the "refund" of refund_status.
	plainWrites = SetOf("create add update set modify change edit write delete remove cancel send save")
	writeVerbs  = SetOf(`create add update set modify change edit write delete remove cancel book reserve send post issue refund return exchange
		pay charge transfer submit place schedule reschedule deploy restart reset apply assign close merge push publish upload save insert approve
		grant revoke renew register enroll archive move rename freeze block unlock lock activate deactivate disable enable upgrade downgrade
extend pause resume suspend terminate stop void reject dispatch buy purchase subscribe unsubscribe notify reimburse rebook replace reopen rotate`)
)

// EffectOf is that of a step's tool. It is unknown for a model call or a handoff.
func EffectOf(s *conversation.Step) Effect {
	if !s.Works() {
		return UnknownEffect
	}
	if s.Kind == conversation.Retrieval {
		return Reads
	}
	if s.Memo == nil {
		s.Memo = EffectOfTool(s.Name)
	}
	return s.Memo.(Effect)
}

// EffectOfTool reads the first verb of a tool's name.
func EffectOfTool(tool string) Effect {
	name := OfName(tool)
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
