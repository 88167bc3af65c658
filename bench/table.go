package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A table is printed when it is flushed. Cells end in a tab.
type table struct{ *tabwriter.Writer }

func newTable(title, header string) table {
	fmt.Printf("\n%s\n", title)
	t := table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	t.row("%s", header)
	return t
}

func (t table) row(format string, args ...any) { must(fmt.Fprintf(t, "  "+format+"\n", args...)) }

func (t table) print() {
	check(t.Flush())
	fmt.Printf("  The machine's host took %.0f%% of its CPU time meanwhile.\n", 100*stolen())
}

// stolen returns the share of CPU time that a hypervisor has withheld since the last call.
func stolen() float64 {
	const steal = 7 // the last column of /proc/stat that is not part of another
	var all, last int
	for _, field := range strings.Fields(string(must(os.ReadFile("/proc/stat"))))[1 : 2+steal] {
		last = must(strconv.Atoi(field))
		all += last
	}
	before := ticks
	ticks.all, ticks.stolen = all, last
	return float64(last-before.stolen) / float64(max(all-before.all, 1))
}

var ticks struct{ all, stolen int }
