// Package store keeps the broker's log and checkpoint in one directory. It sees
// batches and state as bytes. docs/format.md describes the files.
package store
