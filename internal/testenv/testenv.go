// Package testenv tells tests where the programs are that Go cannot bring.
package testenv

import (
	"os"
	"testing"
)

// Need returns an environment variable. Without it the test is skipped, except
// in CI, where a skip would hide that nothing was tested.
func Need(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, name)
	}
	return value
}

// Missing skips the test for want of something, or fails it in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}
