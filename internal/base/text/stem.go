package text

import "strings"

var irregular = map[string]string{
	"sent": "send", "paid": "pay", "made": "make", "wrote": "write", "written": "write", "bought": "buy",
	"sold": "sell", "built": "build", "ran": "run", "found": "find", "got": "get", "gave": "give", "given": "give",
	"took": "take", "taken": "take", "held": "hold", "froze": "freeze", "frozen": "freeze", "told": "tell",
	"cancellation": "cancel", "cancellations": "cancel", "payment": "pay", "payments": "pay", "deployment": "deploy",
	"modification": "modify", "notification": "notify", "notifications": "notify", "deletion": "delete",
	"reservation": "reserve", "reservations": "reserve", "renewal": "renew", "approval": "approve",
	"translation": "translate",
}

// Stem cuts English endings from a lower-case word, so that "booked", "books" and "booking" are one word.
func Stem(word string) string {
	if base, ok := irregular[word]; ok {
		word = base
	}
	if stem := cutEnding(word, "ies", "ied"); stem != word {
		return stem
	}
	if !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") {
		word = cutEnding(word, "s")
	}
	return undouble(cutEnding(word, "ing", "ed", "e", "y"))
}

// root goes on from Stem to where a verb meets its nouns: validate, validation and validator.
func root(word string) string { return undouble(cutEnding(Stem(word), "ion", "er", "or")) }

// cutEnding cuts the first of the endings that leaves three letters.
func cutEnding(word string, endings ...string) string {
	for _, ending := range endings {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 {
			return rest
		}
	}
	return word
}

func undouble(word string) string {
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] >= 'a' && word[n-1] <= 'z' {
		return word[:n-1]
	}
	return word
}
