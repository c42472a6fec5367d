package main

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestQuestionsGoWithoutAModelThatIsSlowToLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		patient := lazy(func() (string, error) { time.Sleep(time.Minute); return "model", nil })
		hurried := within(10*time.Second, patient)
		for range 2 {
			if _, err := hurried(); err == nil || time.Since(start) != 10*time.Second {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
		}
		time.Sleep(time.Minute)
		if m, err := hurried(); m != "model" || err != nil {
			t.Errorf("got %q, %v", m, err)
		}
	})
}
