package resolve

import (
	"testing"
	"time"
)

func TestALatencyBucketIsWithinSevenPercent(t *testing.T) {
	var last uint16
	for d := 20 * time.Microsecond; d < 10_000*time.Hour; d += d / 17 {
		bucket := latencyBucket(d)
		if ratio := float64(BucketDuration(bucket)) / float64(d); ratio < 0.93 || ratio > 1.07 || bucket < last {
			t.Fatalf("%s is in bucket %d, of %s", d, bucket, BucketDuration(bucket))
		}
		last = bucket
	}
}
