#!/usr/bin/env bash
# Drives the page in Firefox. The cases are in tests/viewer/checks/, and share one browser.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

export SONDE ROOT
cd "$SCRATCH" && node "$ROOT/tests/viewer/checks/run.js" firefox
