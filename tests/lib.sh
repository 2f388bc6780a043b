# shellcheck shell=bash
# The harness for tests written in shell. A test file sources it, defines functions named test_*,
# and ends with run_tests. Each case runs under `set -e` in an empty folder of its own.
# A function named setup runs once before them, in $FIXTURES. ONLY=PATTERN picks cases by name.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
FIXTURES=$SCRATCH/fixtures
export XDG_CACHE_HOME=$SCRATCH/cache

# The build under ASan and UBSan, unless the caller names another.
SONDE=${SONDE:-$ROOT/build/bin/sonde-sanitized}
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

sonde() {
    timeout -k 5 300 "$SONDE" "$@"
}

fail() {
    echo "$*" >&2
    exit 1
}

# expect_status STATUS COMMAND...: runs it, and leaves its output in ./stdout and ./stderr.
expect_status() {
    local expected=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    [ "$status" = "$expected" ] ||
        fail "$*: status $status, expected $expected"$'\n'"$(tail -n 20 stdout stderr)"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# expect_between NUMBER LOW HIGH
expect_between() {
    awk -v n="$1" -v low="$2" -v high="$3" \
        'BEGIN { exit !(n ~ /^-?[0-9]/ && n + 0 >= low && n + 0 <= high) }' ||
        fail "got '$1', expected $2 to $3"
}

# expect_match FILE REGEX
expect_match() {
    grep -aEq -- "$2" "$1" || fail "$1 does not match /$2/:"$'\n'"$(head -n 40 "$1")"
}

# expect_no_match FILE REGEX
expect_no_match() {
    [ -e "$1" ] || fail "$1 is missing"
    ! grep -aE -m 5 -- "$2" "$1" || fail "$1 matches /$2/"
}

# run_case FUNCTION FOLDER
run_case() {
    mkdir -p "$2"
    (
        set -eEu -o pipefail
        trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
        cd "$2"
        "$1"
    ) >"$SCRATCH/log" 2>&1
    # Not `if (...)`: that would switch set -e off inside.
    local status=$?
    if [ $status != 0 ]; then
        echo "not ok $1"
        sed 's/^/# /' "$SCRATCH/log"
    fi
    return $status
}

run_tests() {
    local name status failures=0
    if declare -F setup >/dev/null; then
        run_case setup "$FIXTURES"
        status=$?
        [ $status = 0 ] || exit 1
    fi
    for name in $(compgen -A function test_ | grep -E -- "${ONLY:-.}"); do
        run_case "$name" "$SCRATCH/$name"
        status=$?
        if [ $status = 0 ]; then echo "ok $name"; else failures=$((failures + 1)); fi
    done
    [ $failures = 0 ]
}
