package queue

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// routineFacts are those of sends, receives and timers, or steps of a change that is reported as a whole.
var routineFacts = strings.Fields(`
	factAdvanceSchedule factAdvanceTask factClock factCopyKept factDeliver factDeliverTo factErase factErrorText factForgetKeys
	factForgetOverheard factFormat factGroupTimes factHold factMove factNameGroups factOverhear factPurgeSome factRememberKey
	factRemove factRemoveWithText factSend factSetTime factShiftSome factShow factSigningKey factUndeliverable
`)

// A new kind of fact fails this until someone has decided which it is.
func TestWhoeverWritesAnAdministrativeFactReportsIt(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	writes, checked := regexp.MustCompile(`d\.begin(?:Global)?\((fact\w+)`), 0
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for function := range strings.SplitSeq(string(source), "\nfunc ") {
			for _, fact := range writes.FindAllStringSubmatch(function, -1) {
				if slices.Contains(routineFacts, fact[1]) {
					continue
				}
				if checked++; !strings.Contains(function, "d.report") {
					t.Errorf("%s writes %s with no report: add one, or list the fact in routineFacts", file, fact[1])
				}
			}
		}
	}
	if checked < 10 {
		t.Errorf("found only %d administrative facts", checked)
	}
}
