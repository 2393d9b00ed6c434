package english

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestSentences(t *testing.T) {
	var got []string
	for _, s := range Sentences("I can't pay $3.50, e.g. today. Won’t you?\n```\ncode. here\n```\n1. It's 完成。次は？") {
		got = append(got, strings.Join(s.Words, " ")+map[bool]string{true: "?"}[s.Question])
	}
	if diff := cmp.Diff([]string{"i can not pay 3 50 e g today", "will not you?", "1 it is 完成", "次は?"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPhrases(t *testing.T) {
	p := NewPhrases("i|we will also? ~ email", "^done")
	for text, want := range map[string]bool{"We'll also send you an email": true, "I will email": true, "I will not be able to email": false, "Done": true, "not done": false} {
		if got := p.In(Split(text)); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestIsID(t *testing.T) {
	for want, tokens := range map[bool]string{true: "INV-204 #88123 K7Q2ZD R-77 cus_99812 4XGCCM 5551234567", false: "2024-05-27 12:40 1999 3.14159 256GB gpt-4 utf8 15-inch v2"} {
		for token := range strings.FieldsSeq(tokens) {
			if IsID(token) != want {
				t.Errorf("IsID(%q) is not %t", token, want)
			}
		}
	}
}

func TestAmounts(t *testing.T) {
	for text, want := range map[string]int64{"$1,234.50": 123450, "1.234,50 €": 123450, "EUR 12": 1200, "7 dollars": 700, Western("１２ USD"): 1200, Western("$٤٢"): 4200} {
		if got := Amounts("3 for " + text); len(got) != 1 || got[0].Cents != want && got[0].Other != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestStem(t *testing.T) {
	for _, forms := range []string{"cancel cancels cancelled canceling cancellation", "change changes changed changing", "notify notified", "send sent", "address addresses"} {
		if stems := StemsOf(forms); len(stems) != 1 {
			t.Errorf("%q: got %v", forms, stems)
		}
	}
}

func TestLanguageOf(t *testing.T) {
	for text, want := range map[string]Language{
		"Your order is on its way to Zürich.": English, "Done.": Unclear, "Die Bestellung ist storniert.": Other,
		"Su pedido no se ha cancelado.": Other, "ご注文はキャンセルされました。": Other, "Заказ отменён.": Other,
	} {
		if got := LanguageOf(Sentences(text)); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("It's $1,2.3 ```x``` 'a’ \\n5 a@b.c \xff٣")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range Sentences(text) {
			if !strings.Contains(text, s.Text) || slices.Contains(s.Words, "") {
				t.Errorf("got %q", s.Words)
			}
			Keywords(s.Words)
		}
		for token := range Tokens(Western(text)) {
			IsID(token)
		}
		for range Codes(text) {
			Amounts(text)
		}
		if !utf8.ValidString(Excerpt(text, 9)) {
			t.Error("the excerpt is not UTF-8")
		}
	})
}
