#!/bin/sh
# usage: pprof_seeds.sh DIR
"$(dirname "$0")"/../formats/heap_pprof.sh >"$1/heap"
