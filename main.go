// Command rouse supervises durable graphs of coding agents.
package main

import (
	"os"

	"rouse/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
