// Command generate writes a made-up cluster to standard output, as kubectl would dump it.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/slackwater-dev/slackwater/bench/generate"
)

func main() {
	var options generate.Options
	flag.Uint64Var(&options.Seed, "seed", 1, "the same seed gives the same cluster")
	flag.IntVar(&options.Nodes, "nodes", 1000, "nodes, each with about 30 pods")
	flag.Float64Var(&options.Full, "full", 0.7, "share of all CPU that pods request")
	asYAML := flag.Bool("yaml", false, "write YAML, not JSON")
	flag.Parse()

	write := generate.WriteJSON
	if *asYAML {
		write = generate.WriteYAML
	}
	if err := write(os.Stdout, options.Objects()); err != nil {
		log.Fatal(err)
	}
}
