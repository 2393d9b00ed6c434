package store_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }
