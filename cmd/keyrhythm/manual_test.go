package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestTheManPageHasEveryCommandAndFlag(t *testing.T) {
	page, err := os.ReadFile("../../packaging/man/keyrhythm.1")
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for _, section := range strings.Split(strings.ReplaceAll(string(page), `\-`, "-"), "\n.SS ")[1:] {
		section, _, _ = strings.Cut(section, "\n.SH ")
		sections[strings.Fields(section)[0]] = section + "\n"
	}
	parent := rootCommand()
	parent.InitDefaultCompletionCmd()
	for _, command := range parent.Commands() {
		section, found := sections[command.Name()]
		if !found {
			t.Errorf("there is no section for %s", command.Name())
		}
		delete(sections, command.Name())
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(section, "--"+flag.Name+" ") && !strings.Contains(section, "--"+flag.Name+"\n") {
				t.Errorf("%s --%s is not described", command.Name(), flag.Name)
			}
		})
	}
	for name := range sections {
		t.Errorf("%s is described, but is not a command", name)
	}
}
