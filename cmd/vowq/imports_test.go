package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/vowq/vowq"

var (
	strictRule = regexp.MustCompile(`list-mode: strict\s+files: \[(.*)\]`)
	// A rule names its packages as "**/DIR/*.go" or "**/DIR/{A,B}/*.go".
	packageGlob = regexp.MustCompile(`"(?:\*\*|\$\{base-path\})((?:/\w+)*)(?:/\{([\w,]+)\})?/\*\.go"`)
)

// packagesWithARule reads the linter's table of who may import whom.
func packagesWithARule(t *testing.T) map[string]bool {
	config, err := os.ReadFile("../../.golangci.yml")
	if err != nil {
		t.Fatal(err)
	}
	ruled := map[string]bool{}
	for _, rule := range strictRule.FindAllStringSubmatch(string(config), -1) {
		for _, glob := range packageGlob.FindAllStringSubmatch(rule[1], -1) {
			for name := range strings.SplitSeq(glob[2], ",") {
				ruled[strings.TrimSuffix(module+glob[1]+"/"+name, "/")] = true
			}
		}
	}
	return ruled
}

// The linter lets a package that no rule names import anything.
func TestEveryPackageHasARuleForItsImports(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	const fronts = module + "/internal/front/"
	unused := packagesWithARule(t)
	for line := range strings.Lines(string(listed)) {
		name, imports, _ := strings.Cut(line, " ")
		if !unused[name] {
			t.Errorf("%s has no strict depguard rule in .golangci.yml", name)
		}
		delete(unused, name)
		if strings.Contains(imports, fronts) && !strings.HasPrefix(name, fronts) && name != module+"/internal/server" {
			t.Errorf("%s imports a front, which only package server may do", name)
		}
	}
	for name := range unused {
		t.Errorf(".golangci.yml has a rule for %s, which does not exist", name)
	}
}
