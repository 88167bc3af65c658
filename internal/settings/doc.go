// Package settings holds two tables: the settings of a queue or topic ([All]),
// and what the broker counts about one ([Counters]). Flags, config keys, range
// checks and metrics read the tables at run time. The Go types, the OpenAPI
// schemas, the console's tables and the docs' tables are written from them by
// `go generate ./internal/settings`.
package settings

//go:generate go run ./generate
