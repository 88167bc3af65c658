//go:build !linux

package poll

import (
	"errors"
	"time"
)

// Supported says whether [NewSet] works on this system.
const Supported = false

// A Set exists only on Linux.
type Set struct{}

// NewSet fails.
func NewSet() (*Set, error) { return nil, errors.ErrUnsupported }

// Add fails.
func (*Set) Add(Socket) error { return errors.ErrUnsupported }

// Remove does nothing.
func (*Set) Remove(Socket) {}

// Wait fails.
func (*Set) Wait(time.Duration) ([]Socket, error) { return nil, errors.ErrUnsupported }

// Close does nothing.
func (*Set) Close() {}

func (Socket) Read([]byte) (int, error)  { return 0, errors.ErrUnsupported }
func (Socket) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }
