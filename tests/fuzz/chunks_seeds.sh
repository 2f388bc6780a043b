#!/bin/sh
# Seeds for chunks_fuzz: recordings of both word sizes, and a RAM image.
set -eu
build=$(dirname "$0")/../../build
"$build/tests/reader/specimen" 4 >"$1/32.sonde"
"$build/tests/reader/specimen" 8 >"$1/64.sonde"
{ head -c 2048 /dev/zero && cat "$1/32.sonde"; } >"$1/image"
