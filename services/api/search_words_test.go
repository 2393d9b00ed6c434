package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Each text is a session's. All the queries of a case must find it, with the given words marked.
var wordings = []struct {
	text, marked string
	queries      []string
}{
	{"Your parcel is **out for** delivery today", "parcel is out for delivery",
		[]string{`"parcel is out for delivery"`, `“parcel is out for delivery”`, `«PARCEL is out for delivery»`,
			`'parcel is **out for** delivery'`, `„parcel is out for delivery“`}},
	{"We apologise for\n\n- the _long_\r\nwait", "for - the _long_ wait", []string{`"for the long wait"`}},
	{`{"note":"first line\nsecond line\n\nthird"}`, "line second line third", []string{`"line second line third"`}},
	{`{"note":"Z\u00fcrich depot\nclosed\n\nuntil noon"}`, "Zürich depot closed until",
		[]string{`"zurich depot closed until"`}},
	{`{"body":"{\"note\":\"inner\\nvalue\"}"}`, "inner value", []string{`"inner value"`}},
	{"Read [the terms](https://example.com/t) before <b>signing</b>", "terms](https://example.com/t) before <b>signing",
		[]string{`"terms before signing"`}},
	{"I can’t help", "can’t", []string{"can't", "can’t", "canʼt"}},
	{"It won't open", "won't open", []string{`"won’t open"`, `‘won’t open’`}},
	{"She said “no thanks” twice", "said “no thanks” twice", []string{`"said no thanks twice"`}},
	{"At the Café, then", "Café", []string{"cafe", "CAFÉ", "cafe\u0301", "cafés"}},
	{"A cafe\u0301 nearby", "café", []string{"cafe", "café"}},
	{"The cafe is shut", "cafe", []string{"cafe", "café"}},
	{"“ÉCOLE”—naïve", "ÉCOLE", []string{"ecole", "ecoles naive"}},
	{"Große Straße", "Straße", []string{"strasse", "STRASSE grosse"}},
	{"Łódź żółć", "Łódź żółć", []string{`"lodz zolc"`}},
	{"İstanbul'da ılık", "İstanbul", []string{"istanbul", "ISTANBUL ilik"}},
	{"Đã hoàn tiền", "hoàn tiền", []string{`"hoan tien"`}},
	{"ＡＢＣ１２３ ﬁnal", "ＡＢＣ１２３", []string{"abc123", "abc123 final"}},
	{"Ёлка **уже\nв** пути", "Ёлка уже в пути", []string{`"елка уже в пути"`}},
	{"Статус заказов", "заказов", []string{"заказ", "ЗАКАЗА"}},
	{"Η παραγγελία στάλθηκε", "παραγγελία", []string{"ΠΑΡΑΓΓΕΛΙΑ", "παραγγελίες"}},
	{"مَرْحَبًا بِكُمْ", "مَرْحَبًا", []string{"مرحبا"}},
	{"تم إلغاء الطلب", "الطلب", []string{"طلب", "الطلبات الغاء"}},
	{"שָׁלוֹם רב", "שָׁלוֹם", []string{"שלום"}},
	{"मेरी किताबें", "किताबें", []string{"किताब"}},
	{"您的**订单**\n已发货", "的订单 已发", []string{"的订单已发", "「的订单已发」"}},
	{"The fee was refunded", "refunded", []string{"refund", "refunds", "refunding fees"}},
	{"Please refund it", "refund", []string{"refund", "refunds", `"refund"`}},
	{"Written in C++ at 40%", "C++", []string{"c++", "c++ 40%"}},
	{"Written in C at 40 degrees; 订。单", "degrees", []string{"degree"}},
}

func TestSearchFindsWordsHoweverTheyAreWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := map[string][]string{`"delivery today is"`: nil, "订单": {"s26 订单"}, "refun": {"s27 refun", "s28 refun"}}
	var texts []string
	for i, c := range wordings {
		texts = append(texts, c.text)
		for _, q := range c.queries {
			want[q] = append(want[q], fmt.Sprint("s", i+1, " ", c.marked))
		}
	}
	want["cafés"] = want["cafe"]
	want["CAFÉ"], want["cafe\u0301"], want["café"] = want["cafe"], want["cafe"], want["cafe"]
	f.addResults(1, texts...)
	check := func(state string) {
		for q, hits := range want {
			var got []string
			for _, hit := range slices.Backward(f.found(q)) {
				got = append(got, hit.SessionID+" "+hit.Match)
				if !strings.Contains(hit.Snippet, hit.Match) {
					t.Errorf("%s: the snippet %q lacks %q", q, hit.Snippet, hit.Match)
				}
			}
			if !slices.Equal(got, hits) {
				t.Errorf("%s, %s found %q, want %q", state, q, got, hits)
			}
		}
	}
	check("before a merge")
	if err := f.deps.Store.Conn().Exec(t.Context(), "OPTIMIZE TABLE events FINAL"); err != nil {
		t.Fatal(err)
	}
	check("with the index")
}
