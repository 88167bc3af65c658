// Package simulation holds only tests: the whole broker on the crashing file
// system, under a fake clock, checked against a model of what its OKs promised.
// docs/testing.md gives the method.
package simulation
