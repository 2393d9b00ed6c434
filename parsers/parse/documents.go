package parse

import (
	"math"

	"github.com/tidwall/gjson"
)

// Document is one result of a retrieval.
type Document struct {
	ID string `json:"id,omitempty"`
	// Source is its title, file or address.
	Source string `json:"source,omitempty"`
	Text   string `json:"text,omitempty"`
	// Score is on the retriever's own scale. A Distance is one for which less is better.
	Score    *float64 `json:"score,omitempty"`
	Distance *float64 `json:"distance,omitempty"`
}

// Documents reads a retrieval's results: a list of texts, or of documents as the GenAI conventions, LangChain or
// LlamaIndex write them, which may stand under a key. An item of another form is kept whole, as text.
func Documents(value string) (documents []Document) {
	list := gjson.Parse(value)
	if list.IsObject() {
		list = Field(list, "documents", "outputs", "output", "results", "nodes")
	}
	if !list.IsArray() {
		return nil
	}
	for _, item := range list.Array() {
		fields := item
		if inner := Field(item, "kwargs", "node", "document"); inner.IsObject() {
			fields = inner
		}
		d := Document{
			ID: Field(fields, "id", "id_").String(), Source: SourceOf(fields.Get("metadata")),
			Text:  Field(fields, "content", "page_content", "pageContent", "text").String(),
			Score: number(Field(item, "score", "relevance_score", "metadata.score")),
		}
		if d.ID == "" && d.Text == "" {
			d.Text = item.String()
		}
		documents = append(documents, d)
	}
	return documents
}

// SourceOf finds a document's title, file or address in its metadata.
func SourceOf(metadata gjson.Result) string {
	return Field(metadata, "source", "url", "file_name", "file_path", "title").Str
}

// number leaves out what JSON could not hold again, such as 1e999.
func number(value gjson.Result) *float64 {
	if value.Type != gjson.Number || math.IsInf(value.Num, 0) || math.IsNaN(value.Num) {
		return nil
	}
	return &value.Num
}
