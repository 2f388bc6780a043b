#!/bin/sh
# Seeds for frames_fuzz: a recording in binary frames.
set -eu
build=$(dirname "$0")/../../build
"$build/tests/reader/specimen" 4 frames >"$1/frames"
