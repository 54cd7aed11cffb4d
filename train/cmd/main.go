// Command cmd trains the learned detector's weights. `make model` runs it.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"keyrhythm/detector"
	"keyrhythm/internal/hint"
	"keyrhythm/train"
)

const shippedWeights = "detector/network/weights.bin"

var (
	folder  = flag.String("data", cmp.Or(os.Getenv("DATA"), "../shared/data"), "the `folder` that holds bksd-*.csv, keyrecs.csv and iiitbh.csv")
	output  = flag.String("output", "", "write the weights to this `file` (default "+shippedWeights+", or nowhere with -hold-out)")
	seed    = flag.Uint64("seed", 1, "the seed of every random choice")
	steps   = flag.Int("steps", 12_000, "how long to train")
	holdOut = flag.Uint("hold-out", 0, "leave this `fold` of the people (1 or 2) out of training, and print error rates on them")
)

func main() {
	flag.Parse()
	debug.SetGCPercent(400) // every episode is garbage at once
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "train: %v\nhint: %s\n", err, hint.Of(err, "run it from the top of the repository; -help lists the flags"))
		os.Exit(1)
	}
}

func run() error {
	if *steps < 1 {
		return fmt.Errorf("cannot train for %d steps", *steps)
	}
	if *holdOut > train.Folds {
		return fmt.Errorf("cannot hold out fold %d of %d", *holdOut, train.Folds)
	}
	corpus, heldOut, err := train.Load(*folder, *holdOut)
	if err != nil {
		return hint.New(err.Error(), "set DATA to the folder of recordings that docs/model.md lists")
	}
	if *holdOut == 0 {
		*output = cmp.Or(*output, shippedWeights)
	}
	start := time.Now()
	net := train.Train(corpus, *seed, *steps, func(step int, loss float64) {
		fmt.Fprintf(os.Stderr, "step %d of %d, loss %.4f, %v\n", step, *steps, loss, time.Since(start).Round(time.Second))
	})
	if *output != "" {
		weights, err := net.MarshalBinary()
		if err != nil {
			return err
		}
		if err := os.WriteFile(*output, weights, 0o644); err != nil {
			return err
		}
	}
	if *holdOut > 0 {
		return train.Validate(os.Stdout, detector.Learned{Network: net}, heldOut)
	}
	return nil
}
