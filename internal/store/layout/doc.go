// Package layout has the names and the bytes of a data directory's files, as docs/format.md
// describes them. It keeps no state. The store runs a directory with it, and repair and
// backup read and write one that no store has open.
package layout
