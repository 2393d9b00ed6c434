package graph

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxQueryBytes = 16 << 10
	maxParamBytes = 256 << 10
	// maxNesting is low because FalkorDB's parser takes time that doubles with each level.
	maxNesting = 10
)

// loadCSV matches the two words with any spacing or comments between them, also within a string.
// The query's plan would say so exactly, but FalkorDB may open the file to make that plan.
var loadCSV = regexp.MustCompile(`(?is)load[^!-~]*(/[*/].*)?csv`)

// vet refuses what FalkorDB's own read-only mode and limits would let through, and gives the query to run.
func vet(cypher string, parameters params, paramBytes int) (string, error) {
	switch {
	case strings.TrimSpace(cypher) == "":
		return "", &QueryError{"the query is empty"}
	case len(cypher) > maxQueryBytes:
		return "", &QueryError{fmt.Sprintf("the query is over %d KiB", maxQueryBytes>>10)}
	case paramBytes > maxParamBytes:
		return "", &QueryError{fmt.Sprintf("the parameters are over %d KiB", maxParamBytes>>10)}
	case strings.ContainsRune(cypher, 0):
		return "", &QueryError{"the query holds a NUL character; pass such text as a parameter"}
	case loadCSV.MatchString(cypher):
		return "", &QueryError{"LOAD CSV is not allowed; if those words are only text, pass it as a parameter"}
	}
	tokens, ends := tokenize(cypher)
	switch {
	case len(tokens) > 1 && (tokens[0] == "cypher" || tokens[1] == "="):
		return "", &QueryError{"give parameters beside the query, not before it"}
	case slices.Contains(tokens, "sspaths") || slices.Contains(tokens, "sppaths"):
		return "", &QueryError{
			"algo.SSpaths and algo.SPpaths are not allowed, since they can outlast the time limit; use shortestPath",
		}
	case nesting(tokens) > maxNesting:
		return "", &QueryError{fmt.Sprintf("the query is nested more than %d deep", maxNesting)}
	}
	if err := checkGrowth(tokens, parameters); err != nil {
		return "", err
	}
	return limitRows(cypher, tokens, ends, parameters)
}

// limitRows gives each final RETURN a LIMIT just over MaxQueryRows, unless it has a lower one.
// FalkorDB builds a whole result before it sends any, and its memory limit misses many small rows.
func limitRows(cypher string, tokens []string, ends []int, parameters params) (string, error) {
	var limited strings.Builder
	copied, depth, returns, limit := 0, 0, false, -1
	for i, token := range append(tokens, ";") {
		depth += depthChange(token)
		switch {
		case depth != 0:
		case token == "return":
			returns, limit = true, -1
		case token == "limit":
			limit = i
		case returns && (token == "union" || token == ";"):
			returns = false
			keep, clause := ends[i-1], " LIMIT "
			if limit >= 0 {
				rows, isNumber := numberOf(tokens[i-1], parameters)
				if !isNumber || limit != i-2 {
					return "", &QueryError{"the last LIMIT must be a whole number, or a parameter that is one"}
				}
				if rows <= MaxQueryRows {
					continue
				}
				keep, clause = ends[limit], " "
			}
			fmt.Fprint(&limited, cypher[copied:keep], clause, MaxQueryRows+1, " ")
			copied = ends[i-1]
		}
	}
	return limited.String() + cypher[copied:], nil
}

func nesting(tokens []string) (deepest int) {
	depth := 0
	for _, token := range tokens {
		depth = max(0, depth+depthChange(token))
		deepest = max(deepest, depth)
	}
	return deepest
}
