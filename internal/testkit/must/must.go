// Package must panics on an error in a test's set-up.
package must

// Get gives the value of a call that must not fail.
func Get[T any](value T, err error) T {
	Succeed(err)
	return value
}

// Succeed panics if there is an error.
func Succeed(err error) {
	if err != nil {
		panic(err)
	}
}
