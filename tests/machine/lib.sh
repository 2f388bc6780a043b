# shellcheck shell=bash disable=SC2034
# What the tests of the commands that drive QEMU share.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

KERNELS=$ROOT/build/tests/machine
WORKLOADS=$ROOT/build/tests/workloads/x86_64
GUEST=$ROOT/build/share/sonde/x86_64/bin
ON_TERMINAL=$KERNELS/on_terminal
unset DISPLAY WAYLAND_DISPLAY

# eventually COMMAND...: waits until it succeeds.
eventually() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" 2>/dev/null && return
        sleep 0.1
    done
    fail "never came true: $*"
}

# in_background COMMAND...: leaves its pid in $started, and kills it when the case ends.
in_background() {
    "$@" &
    started=$!
    # shellcheck disable=SC2064 # the list as it is now
    trap "kill -KILL ${to_kill:=} $started 2>/dev/null || true" EXIT
    to_kill+=" $started"
}

# expect_end PID STATUS
expect_end() {
    local status=0
    wait "$1" || status=$?
    expect_equal "$status" "$2"
}

has_ended() {
    [[ $(ps -o state= -p "$1") != [^Z]* ]]
}

ticks_of() {
    awk '{ print $14 }' "/proc/$1/stat"
}

has_ticks() {
    [ "$(ticks_of "$1")" -ge "$2" ]
}

# watch_emulator: leaves the pid of the QEMU under $started in $emulator, once that has had another
# tenth of a second on a CPU, however busy the host is.
watch_emulator() {
    eventually pgrep -P "$started" qemu >emulator
    emulator=$(cat emulator)
    eventually has_ticks "$emulator" $(($(ticks_of "$emulator") + $(getconf CLK_TCK) / 10))
}

# start_sonde ARGUMENT...: in the background, with a folder of its own for temporary files.
start_sonde() {
    mkdir temporary
    TMPDIR=$PWD/temporary in_background "$SONDE" "$@" >stdout 2>stderr
}

expect_nothing_left() {
    eventually has_ended "$emulator"
    rmdir temporary
    expect_equal "$(find . -name '.sonde-*')" ''
}

# fill_disk SIZE: from here on, no file of $started can grow beyond that.
fill_disk() {
    prlimit --pid "$started" --fsize="$1"
}

# fact FILE FILTER
fact() {
    sonde info "$1" --json | jq -r "$2"
}

# share_of FILE REGEX: the percentage of samples whose folded stack matches.
share_of() {
    sonde export "$1" --to folded | sed 's/_\[k\]//g' |
        awk -v wanted="$2" '{ count = $NF; sub(/ [0-9]+$/, ""); all += count }
            $0 ~ wanted { matched += count } END { print 100 * matched / all }'
}

# last_samples FILE COUNT: the innermost function of each.
last_samples() {
    sonde script "$1" --json | jq -r 'select(.type == "sample") | .stack[0].function' | tail -n "$2"
}
