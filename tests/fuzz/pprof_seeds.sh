#!/bin/sh
# usage: pprof_seeds.sh DIR
"$(dirname "$0")"/../formats/inputs/heap.pprof.sh >"$1/heap"
