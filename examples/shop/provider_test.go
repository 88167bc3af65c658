package main

import (
	"maps"
	"net/http"
	"strconv"
	"testing"
	"time"
)

func TestProviderKeepsItsTerms(t *testing.T) {
	p := newProvider(nil)
	for _, step := range []struct {
		at         time.Duration
		order, key string
		want       int
	}{
		{0, "keyed", "k", http.StatusCreated},
		{699 * time.Millisecond, "keyed", "k", http.StatusConflict},
		{700 * time.Millisecond, "keyed", "k", http.StatusOK},
		{time.Second, "bare", "", http.StatusCreated},
		{time.Second, "bare", "", http.StatusCreated},
		{10 * time.Second, "outage", "o", http.StatusServiceUnavailable},
		{100*time.Second - 1, "outage", "o", http.StatusServiceUnavailable},
		{100 * time.Second, "outage", "o", http.StatusCreated},
		{24*time.Hour - 1, "keyed", "k", http.StatusOK},
		{24 * time.Hour, "keyed", "k", http.StatusCreated},
	} {
		if got := p.admit(step.at, step.order, step.key); got != step.want {
			t.Errorf("%s at %s: got %d, want %d", step.order, step.at, got, step.want)
		}
	}
	if got, want := p.record(), map[string]int{"keyed": 2, "bare": 2, "outage": 1}; !maps.Equal(got, want) {
		t.Errorf("emails: got %v, want %v", got, want)
	}
}

func TestProviderTakesAHundredASecond(t *testing.T) {
	p := newProvider(nil)
	for second := range time.Duration(3) {
		answers := map[int]int{}
		for i := range 150 {
			answers[p.admit(second*time.Second, strconv.Itoa(i), "")]++
		}
		if want := map[int]int{http.StatusCreated: 100, http.StatusTooManyRequests: 50}; !maps.Equal(answers, want) {
			t.Errorf("second %d: got %v, want %v", second, answers, want)
		}
	}
}
