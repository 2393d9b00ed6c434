// Package workspace names the tenant that every key, record and graph belongs to.
package workspace

import (
	"errors"
	"fmt"
)

const (
	// Default is the workspace of a caller that names none.
	Default = "default"
	// Header names the workspace of a request when no keys are in use.
	Header = "Synapsee-Workspace"

	maxLength = 63
)

// The reasons for which a caller gets no workspace. Any other error is taken to be an outage.
var (
	ErrInvalid         = errors.New("invalid workspace name")
	ErrUnauthenticated = errors.New("a valid key is needed")
	ErrForbidden       = errors.New("not allowed")
)

// Validate accepts only names that are safe, unquoted, in a storage key, a graph name, a path or a header.
func Validate(name string) error {
	valid := name != "" && len(name) <= maxLength
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
			i > 0 && (c == '-' || c == '_' || c == '.')
	}
	if !valid {
		return fmt.Errorf(
			"%w %.70q: use 1 to %d ASCII letters, digits, '-', '_' or '.', starting with a letter or digit",
			ErrInvalid, name, maxLength)
	}
	return nil
}

// FromHeader returns the workspace that a value of Header names.
func FromHeader(value string) (string, error) {
	if value == "" {
		return Default, nil
	}
	if err := Validate(value); err != nil {
		return "", err
	}
	return value, nil
}
