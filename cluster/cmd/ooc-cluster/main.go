// Command ooc-cluster runs ooc's algorithms on many machines. docs/cluster.md is its guide.
package main

import "github.com/ooc/ooc/cluster/clustercli"

func main() { clustercli.Main() }
