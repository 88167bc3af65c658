package main

import (
	"strings"
	"testing"
)

func TestBadOptionsNameTheCause(t *testing.T) {
	for args, want := range map[string]string{
		"--speed 0": "--speed is", "--speed NaN": "--speed is", "--speed 101": "--speed is",
		"--sends 2": "--sends is", "--sends 1001": "--sends is",
		"--fast": "unknown flag", "10": "only flags", "--push --delete-first": "no --delete-first",
	} {
		if _, err := parseOptions(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", args, err, want)
		}
	}
}
