// Command cmd trains the learned detector's network, and fits the numbers of a login to it. `make model` runs it.
package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"keyrhythm/detector"
	"keyrhythm/detector/network"
	"keyrhythm/internal/hint"
	"keyrhythm/train"
)

var (
	folder = flag.String("data", cmp.Or(os.Getenv("DATA"), "../shared/data"), "the `folder` that holds klicke/, bksd-*.csv, keyrecs.csv and iiitbh.csv")
	output = flag.String("output", "detector/model", "write weights.bin and rule.json to this `folder`")
	seed   = flag.Uint64("seed", 1, "the seed of every random choice")
	steps  = flag.Int("steps", 30_000, "how long to train, or 0 to fit the numbers to the network that is built in")
)

func main() {
	flag.Parse()
	debug.SetGCPercent(200) // every episode is garbage at once
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "train: %v\nhint: %s\n", err, hint.Of(err, "run it from the top of the repository; -help lists the flags"))
		os.Exit(1)
	}
}

func run() error {
	if *steps < 0 {
		return fmt.Errorf("cannot train for %d steps", *steps)
	}
	if err := os.MkdirAll(*output, 0o755); err != nil {
		return err
	}
	corpus, heldOut, err := train.Load(*folder)
	if err != nil {
		return hint.New(err.Error(), "set DATA to the folder of recordings that docs/model.md lists")
	}
	var net *network.Network
	if start := time.Now(); *steps == 0 {
		net = detector.Shipped().Network
	} else {
		net = train.Train(corpus, *seed, *steps, func(step int, loss float64) {
			fmt.Fprintf(os.Stderr, "step %d of %d, loss %.4f, %v\n", step, *steps, loss, time.Since(start).Round(time.Second))
		})
	}
	fmt.Fprintln(os.Stderr, "fitting the numbers of a login on the held-out people")
	model, rates := train.Calibrate(net, heldOut, train.MostImpostors)
	return errors.Join(write(model), train.WriteRates(os.Stdout, rates))
}

func write(model *detector.Model) error {
	weights, err := model.Network.MarshalBinary()
	if err != nil {
		return err
	}
	model.Weights = fmt.Sprintf("%x", sha256.Sum256(weights))
	rule, err := json.MarshalIndent(model, "", "\t")
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(*output, "weights.bin"), weights, 0o644),
		os.WriteFile(filepath.Join(*output, "rule.json"), append(rule, '\n'), 0o644))
}
