package parsers

import "slices"

// Chooses tells whether an attribute is one of those that facts keep, by default or at the operator's word.
// Only these are shown to the role usage, and outlast dropped content and expired events.
func (c Config) Chooses(key string) bool {
	return slices.Contains(standardAttributes, key) || slices.Contains(c.SessionAttributes, key)
}
