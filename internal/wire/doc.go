// Package wire is the native API as both of its ends see it: the JSON of every
// request and reply, the error codes and the limits. It does no I/O of its own.
// internal/front/api/openapi.yaml describes the same for other languages.
package wire
