# shellcheck shell=bash
# Makes inputs that are large once expanded, and reads them under a cap.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# With 2 GiB of memory, 1 GiB of disk and a minute of CPU time. The sanitizers cannot start in that.
capped() (
    ulimit -v $((2 << 20)) -f $((1 << 20)) -t 60
    exec "$ROOT/build/bin/sonde" "$@"
)

# repeated LINE COUNT
repeated() {
    { yes "$1" || true; } | head -n "$2"
}

# letters SIZE
letters() {
    head -c "$1" /dev/zero | tr '\0' a
}

# expect_refusal REGEX <INPUT
expect_refusal() {
    zstd -1q >input
    expect_status 1 capped info input
    expect_match stderr "$1"
}
