package diagnosis

import (
	"os"
	"strings"
	"testing"
)

func TestEveryCodeIsInTheManualAndTheAPIDescription(t *testing.T) {
	manual, err := os.ReadFile("../../docs/diagnosis.md")
	if err != nil {
		t.Fatal(err)
	}
	api, err := os.ReadFile("../front/api/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for code, title := range titles {
		if !strings.Contains(string(manual), "| `"+code+"` | "+title+" |") || !strings.Contains(string(api), code+",") && !strings.Contains(string(api), code+"]") {
			t.Errorf("%s (%s) is missing", code, title)
		}
	}
}
