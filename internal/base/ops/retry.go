package ops

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Pauses gives pauses that double from first to longest, each varied by up to a quarter.
func Pauses(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.25,
	}
}

// RetryAfter has backoff.Retry pause for as long as a server asked. Unlike backoff.RetryAfter, it keeps the error.
func RetryAfter(err error, pause time.Duration) error {
	return retryAfter{err, &backoff.RetryAfterError{Duration: pause}}
}

type retryAfter struct {
	error
	pause *backoff.RetryAfterError
}

func (r retryAfter) Unwrap() []error { return []error{r.error, r.pause} }
