// Wc is a WASI command that counts the words on standard input, or in each file that is named.
//
//	wc [-o FILE] [-env NAME] [FILE...]
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

var (
	output   = flag.String("o", "", "write to `FILE` instead of standard output")
	variable = flag.String("env", "", "print the environment variable `NAME` instead of counting")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "wc:", err)
		os.Exit(2)
	}
}

func run() error {
	text, err := report(flag.Args())
	if err != nil {
		return err
	}
	if *output != "" {
		return os.WriteFile(*output, []byte(text), 0o666)
	}
	_, err = fmt.Print(text)
	return err
}

func report(paths []string) (string, error) {
	if *variable != "" {
		return os.Getenv(*variable) + "\n", nil
	}
	if len(paths) == 0 {
		text, err := io.ReadAll(os.Stdin)
		return fmt.Sprintln(countWords(text)), err
	}
	var lines strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&lines, countWords(text), path)
	}
	return lines.String(), nil
}

func countWords(text []byte) int {
	return len(strings.Fields(string(text)))
}
