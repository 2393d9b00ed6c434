package gateway

import (
	"fmt"
	"testing"
)

func TestHeldRefusalsKeepTheirOwnReasons(t *testing.T) {
	n := newNotices()
	for _, reason := range []string{"sent at once", "too deep", "too large", "too deep"} {
		n.hold(destination{}, 1, reason)
	}
	for i := range 100 {
		n.hold(destination{}, 1, fmt.Sprint("column ", i))
	}
	held := n.pending[destination{}]
	if held["too deep"] != 2 || held["too large"] != 1 || held[otherReasons] != 102-maxReasons || len(n.take()) != maxReasons+1 {
		t.Errorf("the refusals held are %v", held)
	}
}
