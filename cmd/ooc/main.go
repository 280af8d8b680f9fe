// Command ooc computes on graphs that are larger than memory. docs/cli.md is its reference. It may import only cli.
package main

import "github.com/ooc/ooc/cli"

func main() { cli.Main() }
