#!/bin/sh
# Reruns every figure in docs/accuracy.md, model.md and papers.md, printing each command above its output.
# shellcheck disable=SC2086
set -eu
cd "$(dirname "$0")/.."
DATA=$(realpath -m "${DATA:-../shared/data}")
export DATA
if [ ! -f "$DATA/cmu.csv" ]; then
	printf 'figures: %s has no cmu.csv\nhint: set DATA to the folder of recordings that docs/model.md lists\n' "$DATA" >&2
	exit 1
fi
bin=$(mktemp -d)
trap 'rm -r "$bin"' EXIT
CGO_ENABLED=0 GOEXPERIMENT=simd go build -o "$bin" ./cmd/keyrhythm

evaluate() {
	printf '\n$ keyrhythm evaluate %s\n' "$*"
	(cd "$DATA" && "$bin/keyrhythm" evaluate "$@")
}

# Each of these is several words, on purpose.
cmu="cmu.csv --protocol daily"
bbmas="bbmas-password.csv --phrase bbmas-phrase.csv --enroll 5"
greyc="greyc-nislab-1.csv --keys 10 --phrase greyc-nislab-phrase.csv --enroll 5"

logins() {
	for path in "" --presses-only; do
		evaluate $cmu $path --intervals
		evaluate $cmu $path --strictness lenient
		evaluate $cmu $path --strictness strict
		evaluate $bbmas $path --protocol daily --every 1 --intervals
		evaluate $greyc $path --protocol daily --every 1 --intervals
	done
	evaluate $cmu --relearn=false
}

errors() {
	evaluate cmu.csv --intervals
	evaluate cmu.csv --impostors last:5 --intervals
	evaluate cmu.csv --presses-only --intervals
	for path in "" --presses-only; do
		evaluate $bbmas $path --intervals
		evaluate $greyc $path --intervals
		evaluate bbmas-password.csv --enroll 5 $path
		evaluate greyc-nislab-1.csv --keys 10 --enroll 5 $path
	done
}

attacks() {
	for path in "" --presses-only; do
		evaluate $cmu $path --impostors average --intervals
		for attack in "--impostors last:5" "--impostors sweep" "--impostors synthetic" "--route before-owner" "--blank worst:1" "--blank worst:3"; do
			evaluate $cmu $path $attack
		done
		evaluate $bbmas $path --protocol daily --every 1 --impostors average
		evaluate $greyc $path --protocol daily --every 1 --impostors average
	done
	evaluate $cmu --route terminal
	for path in "" --presses-only; do
		for attack in "--route paste" "--route cannot-ask" "--route phrase-first" "--route before-owner" "--blank worst:1" "--blank worst:3" \
			"--impostors sweep" "--impostors mixed" "--impostors synthetic" --always-phrase; do
			evaluate $bbmas $path --protocol daily --every 1 $attack
		done
	done
	evaluate $bbmas --protocol daily --every 1 --route terminal
	for name in "" "--name greyc-nislab-3.csv" "--name greyc-nislab-3.csv --route hide-name"; do
		evaluate $greyc --protocol daily --every 1 $name
	done
}

shared() {
	printf '\n$ go test -run TestReadinessOnRecordedTyping ./policy\n'
	go test -count=1 -v -run TestReadinessOnRecordedTyping ./policy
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
	for keys in 6 8; do
		evaluate $cmu --keys $keys
	done
	for keys in "--keys 6" "--keys 8" "--keys 12" ""; do
		evaluate greyc-nislab-1.csv greyc-nislab-2.csv greyc-nislab-3.csv greyc-nislab-4.csv --enroll 7 $keys
	done
}

# The same recordings under headers that name no key, and that name the wrong ones.
keys() {
	for header in 's/,H\.[^,]*/,H.k1/g' 'y/abcdefghijklmnopqrstuvwxyz/nopqrstuvwxyzabcdefghijklm/; s/^[^,]*/subject/'; do
		for file in cmu bbmas-password greyc-nislab-1; do
			sed "1{$header}" "$DATA/$file.csv" >"$bin/$file.csv"
		done
		evaluate "$bin/cmu.csv" --protocol daily
		evaluate "$bin/bbmas-password.csv" --enroll 5
		evaluate "$bin/greyc-nislab-1.csv" --keys 10 --enroll 5
	done
}

change() {
	for entries in 0 2 5; do
		for old in 1 2 3 4; do
			evaluate "greyc-nislab-$((old % 4 + 1)).csv" --enroll $entries --from "greyc-nislab-$old.csv"
		done
	done
}

fitted() {
	printf '\n$ go run ./train/cmd -steps 0\n'
	GOEXPERIMENT=simd go run ./train/cmd -steps 0 -output "$bin"
}

[ $# -gt 0 ] || set -- logins errors attacks sizes keys change shared papers fitted
for section; do
	case $section in
	logins | errors | attacks | sizes | keys | change | shared | papers | fitted) "$section" ;;
	*)
		echo "usage: $0 [logins|errors|attacks|sizes|keys|change|shared|papers|fitted]..." >&2
		exit 2
		;;
	esac
done
