package resolve

import "testing"

// SetPieceSize has traces count as long from a few events on, for the length of a test.
func SetPieceSize(t *testing.T, events int) {
	pieceSize = events
	t.Cleanup(func() { pieceSize = defaultPieceSize })
}
