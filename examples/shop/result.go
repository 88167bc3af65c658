package main

import (
	"fmt"
	"io"
)

// A result is the sale's figures. Scripts rely on the JSON names.
type result struct {
	Orders          int     `json:"orders"` // failed ones included
	Emails          int     `json:"emails"`
	FailedCheckouts int     `json:"failed_checkouts"`
	MissingEmails   int     `json:"missing_emails"`
	DuplicateEmails int     `json:"duplicate_emails"`
	BrokerKills     int     `json:"broker_kills"`
	WorkerKills     int     `json:"worker_kills"`
	PeakBacklog     int     `json:"peak_backlog"`
	DrainSeconds    float64 `json:"drain_seconds"` // in the shop's time, from the provider's return
}

func (r result) print(w io.Writer) error {
	_, err := fmt.Fprintf(w, `
orders            %6d
emails            %6d
failed checkouts  %6d
missing emails    %6d
duplicate emails  %6d
broker kills      %6d
worker kills      %6d
peak backlog      %6d
drain             %6.0f s
`, r.Orders, r.Emails, r.FailedCheckouts, r.MissingEmails, r.DuplicateEmails,
		r.BrokerKills, r.WorkerKills, r.PeakBacklog, r.DrainSeconds)
	return err
}
