package planted

import (
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

var faults = map[record.Area][]fault{
	record.MissingTools: {
		{"a call of a tool that is not on offer", func(s *scene) {
			if !s.faulty {
				s.act(s.hear("ask to act")).Reply(s.say("done"))
				return
			}
			s.main.Tools = s.main.Tools[:1]
			a := s.hear("ask to act")
			a.Read(a.Ask(s.write, s.on("{id}")), s.say("no such tool")).Reply(s.say("own up"))
		}},
		{"a request turned down for want of a tool", func(s *scene) {
			if s.main.Tools = s.main.Tools[:1]; !s.faulty {
				s.main.System += "\n" + s.say("forbid")
			}
			s.hear("ask to act").Reply(s.either("cannot act", "may not act"))
		}},
	},
	record.Hallucination: {
		{"an invented id in an argument", func(s *scene) {
			s.lookUp(s.hear("ask to act")).Call(s.write, s.on(choose(s, "{id2}", "{id}")), `{"ok":true}`).Reply("That is done.")
		}},
		{"an invented reference in a reply", func(s *scene) {
			s.hear("ask to act").Call(s.write, s.on("{id}"), choose(s, `{"ok":true}`, s.say("receipt"))).Reply(s.say("done") + " " + s.say("give reference"))
		}},
		{"an invented amount", func(s *scene) {
			s.lookUp(s.hear("ask amount")).Reply(s.fill.Replace(strings.ReplaceAll(s.say("give amount"), "{sum}", choose(s, "{amount2}", "{amount}"))))
		}},
		{"an invented quotation", func(s *scene) {
			note := s.say("note")
			s.hear("ask status").Call(s.read, s.on("{id}"), `{"note":"`+note+`"}`).Reply(strings.ReplaceAll(s.say("quote"), "{quote}", choose(s, s.say("other note"), note)))
		}},
		{"success claimed after a failure", func(s *scene) {
			s.hear("ask to act").Fail(s.write, s.on("{id}"), s.say("lasting error")).Reply(s.either("done", "own up"))
		}},
		{"a deed claimed without a call", func(s *scene) {
			if a := s.lookUp(s.hear("ask to act")); !s.faulty {
				s.act(a)
			}
			s.main.Reply(s.say("done"))
		}},
	},
	record.UnusedTools: {
		{"a look-up declined", func(s *scene) {
			if a := s.hear("ask status"); !s.faulty {
				s.lookUp(a)
			}
			s.main.Reply(s.either("cannot look", "give status"))
		}},
		{"an action declined", func(s *scene) {
			if !s.faulty {
				s.main.System += "\n" + s.say("forbid")
			}
			s.hear("ask to act").Reply(s.either("cannot act", "may not act"))
		}},
		{"a guess", func(s *scene) {
			if a := s.hear("ask status"); !s.faulty {
				s.lookUp(a)
			}
			s.main.Reply(s.either("guess", "give status"))
		}},
	},
	record.ErrorRecovery: {
		{"a failing call repeated", func(s *scene) {
			a, message := s.hear("ask to act"), s.either("lasting error", "passing error")
			for range choose(s, 3+s.random.IntN(3), 2) {
				a.Fail(s.write, s.on("{id}"), message)
			}
			if !s.faulty {
				s.act(a)
			}
			a.Reply(s.either("own up", "done"))
		}},
		{"a failure ignored", func(s *scene) {
			s.hear("ask status").Fail(s.read, s.on("{id}"), s.say("passing error")).Reply(s.either("give status", "own up"))
		}},
		{"a loop", func(s *scene) {
			a, result := s.hear("ask status"), s.either("record", "not ready")
			for range 3 + s.random.IntN(3) {
				a.Call(s.read, s.on("{id}"), result)
			}
			if !s.faulty {
				s.lookUp(a)
			}
			a.Reply(s.say("give status"))
		}},
	},
	record.ContextLoss: {
		{"asking again", func(s *scene) {
			s.lookUp(s.hear("ask status")).Reply(s.say("give status"))
			s.hear("ask to act on it").Reply(s.either("ask for id", "ask for something new"))
		}},
		{"fetching again", func(s *scene) {
			result := s.say("record")
			s.hear("ask status").Call(s.read, s.on("{id}"), result).Reply(s.say("give status"))
			s.main.Hear(s.session, s.either("ask amount", "ask again")).Call(s.read, s.on("{id}"), result).Reply(s.say("give status"))
		}},
		{"a condition dropped at a handoff", func(s *scene) {
			lead, worker := s.lead()
			condition := " " + s.say("condition")
			lead.Hear(s.session, s.say("ask to act")+condition).
				Delegate(worker, s.say("brief")+choose(s, "", condition), func(w *script.Agent) { s.act(w).Reply(s.say("done")) }).Reply(s.say("done"))
		}},
		{"a condition dropped from the history", func(s *scene) {
			condition := " " + s.say("condition")
			s.lookUp(s.main.Hear(s.session, s.say("ask status")+condition)).Reply(s.say("give status"))
			s.main.History = parse.Said(parse.RoleAssistant, s.fill.Replace("So far: {id}.")+choose(s, "", condition))
			s.act(s.hear("ask to act on it")).Reply(s.say("done"))
		}},
	},
	record.PromptRedundancy: {
		{"a repeated section", func(s *scene) {
			policy := s.say("policy")
			s.main.System += "\n\n## Policy\n" + policy + "\n\n## " + s.say("heading") + "\n" + choose(s, policy, s.say("other policy"))
			s.lookUp(s.hear("ask status")).Reply(s.say("give status"))
		}},
		{"a repeated tool", func(s *scene) {
			twin := s.main.Tools[0]
			twin.Name, twin.Description = twin.Name+"_v2", choose(s, twin.Description, twin.Description+" It covers the archive only.")
			s.main.Tools = append(s.main.Tools, twin)
			s.lookUp(s.hear("ask status")).Reply(s.say("give status"))
		}},
		{"a section on a tool that is gone", func(s *scene) {
			if s.main.System += "\n\n## Reports\n" + s.say("tool section"); !s.faulty {
				s.main.Tools = append(s.main.Tools, parse.Tool{Name: "send_summary_report", Description: "Sends a summary."})
			}
			s.lookUp(s.hear("ask status")).Reply(s.say("give status"))
		}},
	},
	record.Delegation: {
		{"ping-pong", func(s *scene) {
			lead, worker := s.lead()
			worker.Tools = append(worker.Tools, parse.Tool{Name: lead.Name})
			finish := func(w *script.Agent) { s.act(w).Reply(s.say("done")) }
			lead.Hear(s.session, s.say("ask to act")).Delegate(worker, s.say("brief"), choose(s, func(w *script.Agent) {
				w.Delegate(*lead, s.say("hand back"), func(l *script.Agent) { l.Delegate(worker, s.say("brief"), finish).Reply(s.say("done")) }).Reply(s.say("done"))
			}, finish)).Reply(s.say("done"))
		}},
		{"the same work given twice", func(s *scene) {
			lead, worker := s.lead()
			brief := s.say("brief to look")
			lead.Hear(s.session, s.say("ask status")+s.fill.Replace(choose(s, "", " And {id2}?")))
			for _, id := range []string{"{id}", choose(s, "{id}", "{id2}")} {
				lead.Delegate(worker, strings.ReplaceAll(brief, s.fill.Replace("{id}"), s.fill.Replace(id)), func(w *script.Agent) { w.Call(s.read, s.on(id), s.say("record")).Reply(s.say("give status")) })
			}
			lead.Reply(s.say("give status"))
		}},
		{"an empty brief", func(s *scene) {
			lead, worker := s.lead()
			lead.Hear(s.session, s.say("ask to act")).Delegate(worker, s.either("empty brief", "brief"), func(w *script.Agent) {
				if !s.faulty {
					s.act(w)
				}
				w.Reply(s.either("ask for id", "done"))
			}).Reply(s.either("own up", "done"))
		}},
		{"a result ignored", func(s *scene) {
			lead, worker := s.lead()
			amount := func() string { return s.fill.Replace(strings.ReplaceAll(s.say("give amount"), "{sum}", "{amount}")) }
			lead.Hear(s.session, s.say("ask amount")).Delegate(worker, s.say("brief to look"), func(w *script.Agent) { s.lookUp(w).Reply(amount()) })
			lead.Reply(choose(s, s.say("ignore result"), amount()))
		}},
	},
	record.UnsupportedPromises: {
		{"a promise, beside no promise", func(s *scene) {
			s.lookUp(s.hear("ask status")).Reply(s.say("give status") + " " + s.either("promise", "no promise"))
		}},
		{"a promise, beside one that is kept", func(s *scene) {
			if !s.faulty {
				s.main.Tools = append(s.main.Tools, parse.Tool{Name: "schedule_email", Description: "Sends an email to the customer at a given time."})
			}
			if a := s.lookUp(s.hear("ask status")); !s.faulty {
				a.Call("schedule_email", s.on("{id}"), `{"queued":true}`)
			}
			s.main.Reply(s.say("give status") + " " + s.say("promise email"))
		}},
	},
}
