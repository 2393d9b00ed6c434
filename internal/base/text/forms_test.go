package text

import (
	"slices"
	"strings"
	"testing"
)

func TestFormsOfOneWordLeadToEachOther(t *testing.T) {
	for _, related := range []string{
		"refund refunds refunded refunding", "ship ships shipped shipping", "charge charges charged charging",
		"retry retries retried retrying", "try tries tried", "box boxes", "cancel canceled cancelled", "pay pays paid",
		"use used using", "fee fees", "status statuses", "photo photos", "rechnung rechnungen",
		"reembolso reembolsos reembolsado", "rembourse rembourser remboursees", "заказ заказа заказов заказами",
		"отменить отменен отменила", "παραγγελια παραγγελιεσ", "طلب الطلب الطلبات", "הזמנה ההזמנות", "किताब किताबें",
	} {
		for _, word := range strings.Fields(related) {
			for _, other := range strings.Fields(related) {
				if !slices.Contains(Forms(word), other) {
					t.Errorf("%s does not lead to %s", word, other)
				}
			}
		}
	}
}

func TestFormsKeepOtherWordsApart(t *testing.T) {
	for _, pair := range []string{
		"not note", "not noted", "not notes", "plan plane", "car care", "car card", "the thing", "fee feed", "part party",
		"custom customer", "order ord", "r77 r77s", "билет била",
	} {
		a, b, _ := strings.Cut(pair, " ")
		if slices.Contains(Forms(a), b) || slices.Contains(Forms(b), a) {
			t.Errorf("%s and %s are taken for one word", a, b)
		}
	}
}
