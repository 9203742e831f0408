package testenv

import (
	"testing"
	"time"
)

// Eventually waits for a condition. Its limit is only there to end a test that
// has failed, and so is generous enough for a loaded machine.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	start := time.Now()
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Since(start) > 5*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
