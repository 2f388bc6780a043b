# shellcheck shell=bash
# What the tests of importers share.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# shellcheck disable=SC2034 # the tests use it
INPUTS=$ROOT/tests/formats/inputs

# expect_stacks 'FILE [OPTION]...' LINE...
expect_stacks() {
    local words
    read -ra words <<<"$1"
    expect_status 0 sonde export "${words[@]}" --to folded
    expect_equal "$(cat stdout)" "$(printf '%s\n' "${@:2}")"
}

# expect_refusal TEXT REGEX
expect_refusal() {
    printf '%s\n' "$1" >input
    expect_status 1 sonde export input --to folded
    expect_match stderr "$2"
}
