#!/usr/bin/env bash
# Finding binaries and naming their addresses, with dumps made from what binutils say of them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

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

test_a_pie_has_names_lines_and_inlined_frames() {
    dump_of "$FIXTURES/app" hidden
    expect_names hidden --elf "$FIXTURES/app"
    expect_line inner:5 --elf "$FIXTURES/app"
}

test_a_missing_binary_is_named() {
    dump_of "$FIXTURES/app" hidden
    expect_unresolved
    expect_match stderr "No symbols for /guest/app.*--elf"
}

test_another_build_is_refused_by_name() {
    dump_of "$FIXTURES/app" hidden
    mkdir -p root/guest
    cp "$FIXTURES/rebuilt" root/guest/app
    expect_unresolved --elf root/guest/app
    expect_match stderr "Refused root/guest/app.*$(build_id "$FIXTURES/rebuilt").*$(build_id "$FIXTURES/app")"
    expect_unresolved --sysroot root
    expect_match stderr "Refused root/guest/app"
    expect_unresolved --elf "$FIXTURES/rebuilt"
    expect_match stderr "Refused .*rebuilt"
}

test_the_hosts_file_is_used_only_if_its_build_id_matches() {
    GUEST_PATH=$FIXTURES/app dump_of "$FIXTURES/app" hidden
    expect_names hidden
    sed -i 's/"build_id": "[0-9a-f]*"/"build_id": ""/' dump.json
    expect_unresolved
}

test_a_sysroot_and_compressed_files() {
    dump_of "$FIXTURES/app" hidden
    for compressor in xz gzip zstd; do
        rm -rf root
        mkdir -p root/guest
        cp "$FIXTURES/app" root/guest
        "$compressor" -q root/guest/app
        rm -f root/guest/app
        expect_line inner:5 --sysroot root
    done
}

test_a_debug_file_by_build_id() {
    local id
    id=$(build_id "$FIXTURES/app")
    dump_of "$FIXTURES/app" hidden
    mkdir -p root/guest "root/usr/lib/debug/.build-id/${id:0:2}"
    strip "$FIXTURES/app" -o root/guest/app
    expect_unresolved --sysroot root
    objcopy --only-keep-debug --compress-debug-sections "$FIXTURES/app" app.debug
    expect_line inner:5 --elf app.debug
    mv app.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    expect_line inner:5 --sysroot root
}

test_a_debug_link_is_checked_by_its_checksum() {
    $GCC -O2 -g -DVERSION=1 -Wl,--build-id=none "$FIXTURES/app.c" -o whole
    dump_of whole hidden
    objcopy --only-keep-debug whole symbols
    objcopy --strip-all --add-gnu-debuglink=symbols whole app
    expect_line inner:5 --elf app
    echo >>symbols
    expect_unresolved --elf app
    expect_match stderr "Refused symbols: it is not the debug file"
}

test_a_stripped_library_has_its_exports_and_stubs() {
    $GCC -O2 -DVERSION=1 -shared -fPIC "$FIXTURES/app.c" -o libapp.so
    local stub main
    stub=$(objdump -d libapp.so | awk '/<puts@plt>:/ { print $1 }')
    main=$(address libapp.so main)
    strip libapp.so
    # As SerenityOS has it: only the code, with no offset.
    dump "\"ptr\": $BASE, \"size\": 4096, \"name\": \"/usr/lib/libapp.so: .text\"" \
        $((BASE + main - 0x1000)) $((BASE + 0x$stub + 6 - 0x1000))
    expect_names "main puts@plt" --elf libapp.so
}

test_labels_without_sizes_in_elf32() {
    printf '%s\n' '_start: nop; nop' 'second: nop; nop' '.data' 'datum: .long 0' >boot.s
    $GCC -m32 -nostdlib -static boot.s -Wl,-e,0 -o app
    dump "" $(($(address app _start) + 1)) $(($(address app second) + 1))
    expect_names "_start second" --elf app
    dump "" "$(address app datum)"
    expect_unresolved --elf app
}

test_a_compressed_module() {
    $GCC -O2 -g -DVERSION=1 -c "$FIXTURES/app.c" -o app.ko
    # main is in the second code section, which follows the first at its alignment of 16.
    local first
    first=$(size -A app.ko | awk '$1 == ".text" { print $2 }')
    xz app.ko
    dump "\"ptr\": $BASE, \"size\": 4096, \"name\": \"/lib/modules/app.ko\"" $((BASE + (first + 15) / 16 * 16))
    expect_line main:12 --elf app.ko.xz
    expect_status 0 sonde annotate dump.json main --elf app.ko.xz
    expect_match stdout 'call'
}

test_listings() {
    $GCC -O2 -DVERSION=1 -no-pie "$FIXTURES/app.c" -o app
    dump "" $(($(address app hidden) + 1)) $(($(address app main) + 1))
    nm -n app >System.map
    nm -S app | sed 's/$/\r/' | iconv -t UTF-16 >app.nm
    expect_names "hidden main" --elf System.map
    expect_names "hidden main" --elf app.nm
    dump_of "$FIXTURES/app" hidden
    nm "$FIXTURES/app" >app.nm
    expect_names hidden --elf app.nm
}

test_programs_at_one_address_are_told_apart_by_name() {
    echo '00000000 T cat_main' >_cat
    echo '00000000 T sh_main' >_sh
    EXECUTABLE=/sh dump "" 16
    expect_names sh_main --elf _cat --elf _sh
    EXECUTABLE=/ls dump "" 16
    expect_unresolved --elf _cat --elf _sh
}

test_a_kernel_loaded_away_from_its_link_address() {
    printf '%s\n' 'first: nop; nop' 'second: nop; nop' >kernel.s
    $GCC -nostdlib -static-pie kernel.s -Wl,-e,0 -o kernel
    cat >dump.json <<END
{"sonde": {"version": 1, "kernel_text": $BASE, "kernel_text_size": 4}, "events": [
{"type": "sample", "pid": 0, "tid": 0, "kernel_frames": 1, "stack": [$((BASE + 2))]}]}
END
    expect_names second --elf kernel
}

test_cpp_and_rust_names_are_demangled() {
    printf '%s\n' '00001000 T _ZN5sonde4Ring4pushEi' \
        '00001010 T _ZN6kernel5sched4tick17h0123456789abcdefE' \
        '00001020 T _RNvNtCs1234_6kernel2mm5fault' >app.nm
    dump "" 4096 4112 4128
    expect_names "kernel::mm::fault kernel::sched::tick sonde::Ring::push(int)" --elf app.nm
}

test_cross_binutils_are_chosen_by_machine() {
    riscv64-linux-gnu-gcc -O2 -g -DVERSION=1 -no-pie "$FIXTURES/app.c" -o app
    dump "" "$(address app main)"
    expect_status 0 sonde annotate dump.json main --elf app
    expect_match stdout 'sd +ra,'
}

test_files_that_are_not_binaries_are_refused() {
    dump_of "$FIXTURES/app" hidden
    expect_status 1 sonde report dump.json --elf "$FIXTURES/app.c"
    expect_match stderr "app.c: neither an ELF file nor a listing"
    head -c 2000 "$FIXTURES/app" >short
    expect_status 1 sonde report dump.json --elf short
    expect_match stderr "short: .*cut short"
}

test_a_path_in_a_recording_is_never_waited_for_or_run() {
    mkfifo pipe
    # shellcheck disable=SC2016 # it must stay text
    for GUEST_PATH in "$PWD/pipe" /dev/zero '/$(touch ran)' "../$PWD/pipe"; do
        dump_of "$FIXTURES/app" hidden
        expect_unresolved --sysroot .
    done
    [ ! -e ran ]
}

test_a_link_in_a_packed_binary_is_not_followed() {
    mkfifo pipe
    printf '%s\0abcd' "$PWD/pipe" >target
    objcopy --add-section .gnu_debugaltlink=target "$FIXTURES/app" app
    dump_of app hidden
    sonde pack dump.json --elf app -o packed
    expect_status 0 timeout 60 "$SONDE" annotate packed hidden
}

test_a_pack_reads_without_its_binaries() {
    dump_of "$FIXTURES/app" hidden
    mkdir -p root/guest
    objcopy --only-keep-debug "$FIXTURES/app" root/guest/app.debug
    objcopy --strip-all --add-gnu-debuglink=root/guest/app.debug "$FIXTURES/app" root/guest/app
    expect_status 0 sonde pack dump.json --sysroot root
    expect_match stderr "wrote dump.json.pack .* 1 binary"
    rm -r root dump.json
    sonde pack dump.json.pack -o - | gzip >again.gz
    INPUT=again.gz expect_line inner:5
}

test_a_damaged_pack_is_refused() {
    dump_of "$FIXTURES/app" hidden
    sonde pack dump.json --elf "$FIXTURES/app" -o packed
    head -c 5000 packed >short
    expect_status 1 sonde report short
    expect_match stderr "pack is cut short"
    printf x | dd of=packed bs=1 seek=5000 conv=notrunc
    expect_status 1 sonde report packed
    expect_match stderr "pack is damaged"
    printf '\2' | dd of=packed bs=1 seek=8 conv=notrunc
    expect_status 1 sonde report packed
    expect_match stderr "version 2.* 1"
}

test_annotate_charges_lines_and_instructions() {
    local app=$FIXTURES/app hidden back
    hidden=$((BASE + $(address "$app" hidden)))
    back=$((BASE + 0x$(objdump -d "$app" | awk '/call.*<hidden>/ { getline; print $1 }' | tr -d :)))
    dump "\"ptr\": $BASE, \"size\": 20480, \"offset\": 0, \"name\": \"/guest/app\"" \
        "$hidden, $back" "$hidden, $back" "$back"
    expect_status 0 sonde annotate dump.json main --elf "$app" --json
    expect_equal "$(jq -c '.functions[0] | [.self, .total, [.lines[] | select(.total > 0) | [.line, .self, .total]]]' stdout)" \
        '[1,3,[[13,0,2],[14,1,1]]]'
    expect_equal "$(jq -r '.functions[0].instructions[] | select(.total == 2) | .text[:4]' stdout)" call
    expect_status 0 sonde annotate dump.json hidden --elf "$app"
    expect_match stdout '2 +2 .* 9 +inner\(\);'
    expect_match stdout '2 +2 .*app.c:5 inner .*movl +[$]0x4d'

    expect_status 1 sonde annotate dump.json inner --elf "$app"
    expect_match stderr "'inner' was inlined: annotate its caller, 'hidden'"
    expect_status 1 sonde annotate dump.json hiden --elf "$app"
    expect_match stderr "did you mean 'hidden'"
}

run_tests
