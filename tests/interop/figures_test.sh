#!/usr/bin/env bash
# The page's figures, against the table that the terminal's are held to.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_the_page_shows_the_figures_of_the_table() {
    local table=$ROOT/tests/answers/figures.txt
    node "$ROOT/tests/interop/figures.js" "$ROOT/toolchain/viewer/page/parts/format.js" "$table" >shown
    grep -v '^#' "$table" | diff - shown
}

run_tests
