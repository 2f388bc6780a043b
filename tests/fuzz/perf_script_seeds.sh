#!/bin/sh
# usage: perf_script_seeds.sh DIR
cp "$(dirname "$0")"/../formats/inputs/perf.txt "$1"
