# shellcheck shell=bash
# What the guest's tests share. ARCH picks the CPU, and FULL=1 runs heavy cases at their full size.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

ARCH=${ARCH:-x86_64}
WORKLOADS=$ROOT/build/tests/workloads/$ARCH

# scaled QUICK FULL
scaled() {
    if [ "${FULL:-}" = 1 ]; then echo "$2"; else echo "$1"; fi
}

MACHINE=(--arch "$ARCH" --timeout "$(scaled 120 280)")

# boot [OPTION]... <COMMANDS: runs them with the workloads on the PATH. Files arrive here.
boot() {
    local program added=()
    for program in "$WORKLOADS"/*; do added+=(--add "$program"); done
    sonde boot "${MACHINE[@]}" "${added[@]}" --out . "$@" -c "$(cat)"
}

record() {
    sonde record "${MACHINE[@]}" "$@"
}

# expect_transcript [OPTION]... <TRANSCRIPT: runs the lines that begin with "$ " in one boot. What
# they print, on either stream, must be the other lines, with "*" standing for any text.
expect_transcript() {
    local line pattern expected=() printed=() index=0
    while IFS= read -r line; do
        case $line in
        '$ '*) echo "${line#'$ '}" ;;
        *) expected+=("$line") ;;
        esac
    done >script
    boot --add script "$@" <<<'sh script 2>&1; true' >transcript
    mapfile -t printed <transcript
    for pattern in "${expected[@]}"; do
        line=${printed[index++]-(nothing)}
        # shellcheck disable=SC2053 # a pattern
        [[ $line == ${pattern//[/\\[} ]] ||
            fail "line $index is '$line', expected '$pattern':"$'\n'"$(cat transcript)"
    done
    [ $index = ${#printed[@]} ] || fail "unexpected: ${printed[*]:index}"
}

# count RECORDING TYPE
count() {
    sonde info "$1" --json | jq --arg type "$2" '.events[$type] // 0'
}

# lost RECORDING
lost() {
    sonde info "$1" --json | jq .lost
}

# folded RECORDING [TYPE]
folded() {
    sonde export "$1" --to folded --event "${2:-sample}"
}

# total REGEX <FOLDED: how many events have a stack that matches.
total() {
    { grep -aE -- "$1" || true; } | awk '{ sum += $NF } END { print sum + 0 }'
}

# percent FOLDED_FILE REGEX
percent() {
    awk -v part="$(total "$2" <"$1")" '{ all += $NF } END { print 100 * part / all }' "$1"
}

# expect_true JSON_FILE FILTER: the jq filter gives true. of("TYPE") lists a type's events.
expect_true() {
    # shellcheck disable=SC2016 # jq's variable
    local result prelude='def of($type): [.events[] | select(.type == $type)];
        def has_all($names): $names - keys == [];'
    result=$(jq -c "$prelude $2" "$1")
    [ "$result" = true ] || fail "$1: $2 gives ${result:0:400}"
}
