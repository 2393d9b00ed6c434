package store_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/localstack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }
