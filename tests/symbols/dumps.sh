# shellcheck shell=bash
# A small program, and dumps made from what binutils say of it. Source it after tests/lib.sh.

GCC=x86_64-linux-gnu-gcc
BASE=$((0x7f0000000000))

setup() {
    cat >app.c <<'END'
int puts(const char *);
volatile int sink;
static inline __attribute__((always_inline)) void inner(void)
{
	sink = 77;
}
__attribute__((noipa)) static void hidden(void)
{
	inner();
}
int main(void)
{
	hidden();
	return puts("") + VERSION;
}
END
    $GCC -O2 -g -DVERSION=1 app.c -o app
    $GCC -O2 -g -DVERSION=2 app.c -o rebuilt
}

# address FILE SYMBOL
address() {
    echo $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }')))
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# dump MAPPING_FIELDS ADDRESS...: writes dump.json, with one sample at each address.
dump() {
    local fields=$1 common='"pid": 1, "tid": 1, "timestamp": 1, "kernel_frames": 0' address
    shift
    {
        echo "{\"events\": [{\"type\": \"process_create\", $common, \"parent_pid\": 0,"
        echo "\"executable\": \"${EXECUTABLE:-/guest/app}\", \"stack\": []}"
        [ -z "$fields" ] || echo ", {\"type\": \"mmap\", $common, $fields, \"stack\": []}"
        for address; do
            echo ", {\"type\": \"sample\", $common, \"stack\": [$address]}"
        done
        echo "]}"
    } >dump.json
}

# dump_of FILE SYMBOL: a sample there, with its code mapped as /guest/app.
dump_of() {
    dump "\"ptr\": $((BASE + 4096)), \"size\": 4096, \"offset\": 4096,
        \"name\": \"${GUEST_PATH:-/guest/app}\",
        \"build_id\": \"$(build_id "$1")\"" $((BASE + $(address "$1" "$2")))
}

# expect_names NAMES ARGUMENT...: the sampled functions of dump.json, sorted.
expect_names() {
    local expected=$1
    shift
    expect_status 0 sonde report "${INPUT:-dump.json}" --json "$@"
    expect_equal "$(jq -r '[.functions[].name] | sort | join(" ")' stdout)" "$expected"
}

expect_unresolved() {
    expect_status 0 sonde report dump.json --json "$@"
    expect_equal "$(jq -r '.functions[0].name | test("0x")' stdout)" true
}

# expect_line FUNCTION:LINE ARGUMENT...
expect_line() {
    local expected=$1
    shift
    expect_status 0 sonde report "${INPUT:-dump.json}" --by line --json "$@"
    expect_equal "$(jq -r '.lines[] | select(.self > 0) | "\(.function):\(.line)"' stdout)" "$expected"
}
