#!/bin/sh
# The seeds are those of the chunks' reader, and a recording of the reference kernel's.
set -eu
build=$(dirname "$0")/../../build
"$(dirname "$0")/chunks_seeds.sh" "$1"
"$build/bin/sonde" record -t all --depth 4 -o "$1/real" -- "$build/share/sonde/x86_64/bin/true" 2>/dev/null
