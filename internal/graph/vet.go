package graph

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	maxQueryBytes = 16 << 10
	maxParamBytes = 256 << 10
)

// loadCSV matches the two words with any spacing or comments between them, also within a string.
// The query's plan would say so exactly, but FalkorDB may open the file to make that plan.
var loadCSV = regexp.MustCompile(`(?is)load[^!-~]*(/[*/].*)?csv`)

// vet refuses what FalkorDB's own read-only mode and limits would let through.
func vet(cypher string, paramBytes int) error {
	switch {
	case strings.TrimSpace(cypher) == "":
		return &QueryError{"the query is empty"}
	case len(cypher) > maxQueryBytes:
		return &QueryError{fmt.Sprintf("the query is over %d KiB", maxQueryBytes>>10)}
	case paramBytes > maxParamBytes:
		return &QueryError{fmt.Sprintf("the parameters are over %d KiB", maxParamBytes>>10)}
	case strings.ContainsRune(cypher, 0):
		return &QueryError{"the query holds a NUL character; pass such text as a parameter"}
	case loadCSV.MatchString(cypher):
		return &QueryError{"LOAD CSV is not allowed; if those words are only text, pass it as a parameter"}
	}
	return nil
}
