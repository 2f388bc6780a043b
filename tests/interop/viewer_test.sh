#!/usr/bin/env bash
# Drives the page in Chromium. The cases are in tests/viewer/checks/, and share one browser.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

cd "$SCRATCH" && SONDE=$SONDE ROOT=$ROOT node "$ROOT/tests/viewer/checks/run.js"
