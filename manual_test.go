package vowq_test

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualBeginsWithCodeThatRuns(t *testing.T) {
	manual, err := os.ReadFile("docs/go.md")
	check(err)
	example, err := os.ReadFile("example_kind_test.go")
	check(err)
	_, code, _ := strings.Cut(string(manual), "```go\n")
	code, _, _ = strings.Cut(code, "```")
	if code == "" || !strings.Contains(string(example), code) {
		t.Errorf("example_kind_test.go does not hold this:\n%s", code)
	}
}
