package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// ClickHouse's error codes.
const (
	codeNoSuchColumn   = 16
	codeNoSuchPart     = 232
	codeNotEnoughSpace = 243
	codeMutationFailed = 341
	codeAccessDenied   = 497
)

// damageCodes are what reading a file gives if it is missing, cut short, zeroed or garbled.
var damageCodes = []int32{32, 33, 39, 40, 74, 107, 117, 128, 131, 226, 228, 246, 271, 432}

// passingCodes tell of a timeout, of too many queries or parts, of a lack of memory, space or replicas, of a query
// that was cancelled or cut off, and of Keeper being away.
var passingCodes = []int32{33, 159, 202, 209, 210, 241, 242, codeNotEnoughSpace, 252, 285, 319, 394, 999}

func hasCode(err error, codes ...int32) bool {
	exception, is := errors.AsType[*clickhouse.Exception](err)
	return is && slices.Contains(codes, exception.Code)
}

// IsOutOfSpace tells whether ClickHouse refused a write for lack of disk space.
func IsOutOfSpace(err error) bool { return hasCode(err, codeNotEnoughSpace) }

// IsRefusal tells whether ClickHouse answered, and would answer the same later.
func IsRefusal(err error) bool {
	exception, is := errors.AsType[*clickhouse.Exception](err)
	return is && !slices.Contains(passingCodes, exception.Code)
}

// missesIndexColumn tells a read that took words straight from the text index of a part on which a deletion waits.
// ClickHouse cannot do both at once.
func missesIndexColumn(err error) bool {
	return hasCode(err, codeNoSuchColumn) && strings.Contains(err.Error(), "__text_index_")
}
