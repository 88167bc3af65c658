// Package wire is the native API as both of its ends see it: the JSON of every
// request and reply, the error codes, the limits, and a Client that calls it.
// internal/front/api/openapi.yaml describes the same for other languages.
package wire
