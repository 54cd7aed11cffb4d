#!/bin/sh
# Reruns every figure in docs/accuracy.md, printing each command above its output.
set -eu
cd "$(dirname "$0")/.."
DATA=$(realpath -m "${DATA:-../shared/data}")
export DATA
if [ ! -f "$DATA/cmu.csv" ]; then
	printf 'figures: %s has no cmu.csv\nhint: set DATA to the folder of recordings that docs/accuracy.md lists\n' "$DATA" >&2
	exit 1
fi
bin=$(mktemp -d)
trap 'rm -r "$bin"' EXIT
CGO_ENABLED=0 go build -o "$bin" ./cmd/keyrhythm

evaluate() {
	printf '\n$ keyrhythm evaluate %s\n' "$*"
	(cd "$DATA" && "$bin/keyrhythm" evaluate "$@")
}

default() {
	evaluate cmu.csv
	evaluate cmu.csv --impostors last:5
	evaluate cmu.csv --presses-only
	for strictness in lenient balanced strict; do
		evaluate cmu.csv --protocol daily --strictness $strictness
		evaluate cmu.csv --protocol daily --strictness $strictness --presses-only
	done
	for option in --relearn "--impostors last:5" "--keys 10" "--impostors average" "--presses-only --relearn" "--presses-only --impostors last:5"; do
		# shellcheck disable=SC2086 # each option is several words
		evaluate cmu.csv --protocol daily $option
	done
}

attacks() {
	for script in average sweep synthetic; do
		evaluate cmu.csv --protocol daily --presses-only --impostors $script
	done
	evaluate cmu.csv --protocol daily --presses-only --impostors average --strictness strict
	evaluate cmu.csv --protocol daily --poison
	for blank in random:1 random:4 slowest:1 slowest:3 worst:1 worst:3; do
		evaluate cmu.csv --protocol daily --blank $blank
		evaluate cmu.csv --protocol daily --blank $blank --presses-only
	done
}

papers() {
	for detector in euclidean normalized-euclidean mahalanobis scaled-manhattan pnn; do
		evaluate cmu.csv --detector $detector
		evaluate cmu.csv --detector $detector --protocol daily
	done
	for detector in euclidean normalized-euclidean mahalanobis; do
		for keys in 1 2 3 4 5 6 7 8 9 10; do
			evaluate cmu.csv --detector $detector --features H,DD --keys $keys
		done
	done
	for divisions in 10 20 30 40 50 60 70 80 90 100; do
		evaluate cmu.csv --detector pnn --protocol split --features H,DD --divisions $divisions
		evaluate cmu.csv --detector pnn --protocol split --features H,DD --divisions $divisions --one-factor
	done
	evaluate cmu.csv --detector pnn --protocol split --features DD
}

sizes() {
	set -- greyc-nislab-1.csv greyc-nislab-2.csv greyc-nislab-3.csv greyc-nislab-4.csv
	for keys in 6 8 12; do
		evaluate "$@" --enroll 7 --keys $keys
	done
	for entries in 2 5 7 9; do
		evaluate "$@" --enroll $entries
	done
	evaluate "$@" --enroll 7 --detector scaled-manhattan
	for keys in 6 8; do
		evaluate cmu.csv --protocol daily --keys $keys
		evaluate cmu.csv --protocol daily --keys $keys --presses-only
	done
	for entries in 2 5 10 20; do
		evaluate cmu.csv --protocol daily --enroll $entries
	done
}

change() {
	for entries in 0 2 5 9; do
		for old in 1 2 3 4; do
			evaluate "greyc-nislab-$((old % 4 + 1)).csv" --enroll $entries --from "greyc-nislab-$old.csv"
		done
	done
}

heldout() {
	for third in 1 2 3; do
		printf '\n$ train -hold-out %s\n' $third
		GOEXPERIMENT=simd go run ./train/cmd -hold-out $third
	done
}

[ $# -gt 0 ] || set -- default attacks papers sizes change heldout
for section; do
	case $section in
	default | attacks | papers | sizes | change | heldout) "$section" ;;
	*)
		echo "usage: $0 [default|attacks|papers|sizes|change|heldout]..." >&2
		exit 2
		;;
	esac
done
