#!/bin/sh
# Seeds for log_fuzz: a recording framed as lines.
set -eu
build=$(dirname "$0")/../../build
"$build/tests/reader/specimen" 4 log >"$1/log"
