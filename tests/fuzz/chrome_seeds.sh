#!/bin/sh
# usage: chrome_seeds.sh DIR
set -eu
tests=$(dirname "$0")/..
cp "$tests/formats/inputs/trace.json" "$1"
"$tests/../build/bin/sonde" export "$tests/formats/inputs/perf.txt" --to chrome -o "$1/samples.json"
