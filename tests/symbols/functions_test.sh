#!/usr/bin/env bash
# A function is a place, not a name; and a given file names only what it is known to be.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/symbols/dumps.sh
. "$ROOT/tests/symbols/dumps.sh"

# expect_folded STACKS ARGUMENT...: those of dump.json, without the process, joined by commas.
expect_folded() {
    local expected=$1
    shift
    expect_status 0 sonde export "${INPUT:-dump.json}" --to folded "$@"
    expect_equal "$(cut -d ';' -f 2- stdout | paste -s -d ,)" "$expected"
}

# addresses FILE NAME: of every symbol so called.
addresses() {
    nm -n "$1" | awk -v name="$2" '$3 == name { print "0x" $1 }' | xargs printf '%d\n'
}

assemble() {
    $GCC -nostdlib -static -x assembler - -Wl,-e,0 -o app "$@"
}

kernel_dump() {
    echo "{\"events\": [{\"type\": \"sample\", \"pid\": 0, \"tid\": 0, \"kernel_frames\": 1, \"stack\": [$1]}]}" >dump.json
}

test_static_functions_of_one_name_stay_apart() {
    mkdir disk net
    local source
    for source in disk/init net/init timer; do
        echo '__attribute__((used)) static int poll(void) { return 1; }' >$source.c
    done
    $GCC -g -nostdlib -static -Wl,-e,0 disk/init.c net/init.c timer.c -o app
    mapfile -t places < <(addresses app poll)
    dump "" "${places[@]}" "${places[0]}"
    expect_folded "poll (disk/init.c) 2,poll (net/init.c) 1,poll (timer.c) 1" --elf app
    expect_folded "poll (timer.c) 1" --elf app --function 'poll (timer.c)'
    expect_status 0 sonde report dump.json --elf app --json --function poll
    expect_equal "$(jq -c '[.functions[] | [.name, .file, .self]]' stdout)" \
        '[["poll","disk/init.c",2],["poll","net/init.c",1],["poll","timer.c",1]]'
    strip --strip-debug --keep-file-symbols app
    expect_folded "poll (init.c #2) 1,poll (init.c) 2,poll (timer.c) 1" --elf app
}

test_two_destructors_stay_apart() {
    printf '%s\n' '00001000 T _ZN4PoolD1Ev' '00001000 T _ZN4PoolD2Ev' '00001010 T _ZN4PoolD0Ev' >app.nm
    dump "" 4096 4112
    expect_folded "Pool::~Pool() 1,Pool::~Pool() (deleting) 1" --elf app.nm
}

test_a_destructor_that_inlines_its_other_copy_has_that_ones_lines() {
    printf '%s\n' 'volatile int sink;' 'struct Pool { virtual ~Pool() {' 'sink = 77;' '} };' \
        'int main() { Pool *volatile pool = new Pool; delete pool; }' | ${GCC%gcc}g++ -O2 -g -no-pie -x c++ - -o app
    dump "" $((0x$(objdump -d app | awk '/<_ZN4PoolD0Ev>:/ { is_in = 1 } is_in && /\$0x4d/ { print $1; exit }' | tr -d :)))
    expect_status 0 sonde annotate dump.json 'Pool::~Pool()' --elf app --json
    expect_equal "$(jq -c '[.. | .lines? // empty | .[] | select(.self > 0) | .line]' stdout)" '[3]'
}

test_the_compilers_parts_belong_to_their_function() {
    printf '%s\n' '00001000 t parse.cold' '00001010 t parse.part.0' '00001020 T parse' \
        '00001030 t scan.constprop.0.isra.0' '00001040 T main' >app.nm
    dump "" "4096, 4161" "4112, 4129, 4161" "4128, 4129, 4161" "4144, 4161"
    expect_folded "main;parse 2,main;parse;parse 1,main;scan 1" --elf app.nm
}

test_any_name_of_an_address_finds_it() {
    assemble <<'END'
    .irp name, sum_apples, sum_pears
    .globl \name; .type \name, @function; \name:
    .endr
    ret
END
    dump "" "$(address app sum_apples)"
    expect_folded "sum_pears (or sum_apples) 1" --elf app --function sum_apples
    expect_status 0 sonde report dump.json --elf app
    expect_match stdout 'sum_pears shares its address with sum_apples'
    expect_status 0 sonde report dump.json --elf app --json
    expect_equal "$(jq -c '.functions[0].aliases' stdout)" '["sum_apples"]'
}

test_a_function_within_another_has_its_own_name() {
    assemble <<'END'
    .type subtract, @function; .type add, @function
subtract: neg %eax
add: add %ebx, %eax
    .size add, . - add
tail: ret
    .size subtract, . - subtract
END
    dump "" "$(address app subtract)" "$(address app add)" "$(address app tail)"
    expect_folded "add 1,subtract 2" --elf app
}

test_a_local_label_is_no_entry_point() {
    assemble -m32 <<'END'
    .globl clear, first_stub, second_stub
clear: push %ebp
body: jmp test
loop: dec %ecx
test: jnz loop
    call helper
    ret
helper: ret
first_stub: jmp common
second_stub: jmp common
common: iret
END
    local labels=() name
    for name in body loop test helper common; do
        labels+=("$(address app $name)")
    done
    dump "" "${labels[@]}"
    expect_folded "clear 3,common 1,helper 1" --elf app
    printf '%s\n' '00001000 T clear' '00001008 t clear.inner' >app.nm
    dump "" 4104
    expect_folded "clear 1" --elf app.nm
}

test_a_process_that_execs_is_two_rows() {
    dump "" 4096
    jq '.events += [.events[0] + {type: "process_exec", executable: "/next"}, .events[1], .events[1]]' dump.json >execs.json
    expect_status 0 sonde report execs.json --by process --json
    expect_equal "$(jq -c '[.processes[] | [.pid, .name, .total]]' stdout)" '[[1,"next",2],[1,"app",1]]'
}

test_a_file_without_a_build_id_serves_only_its_own_process() {
    echo 'test_main: nop' | assemble -Wl,--build-id=none
    mkdir user
    mv app user/_usertests
    local place mapping
    place=$(address user/_usertests test_main)
    for mapping in "" "\"ptr\": $place, \"size\": 4096, \"name\": \"cat\""; do
        EXECUTABLE=/cat dump "$mapping" "$place"
        expect_unresolved --elf user/_usertests
        expect_match stderr '_usertests was not used for /?cat'
        expect_unresolved --elf user
        expect_no_match stderr 'give it with'
    done
    EXECUTABLE=usertests dump "" "$place"
    expect_folded "test_main 1" --elf user
}

test_the_gap_in_a_higher_half_kernel_is_not_its_code() {
    echo 'test_main: nop' | assemble
    printf '%s\n' '.section .boot, "ax"' 'boot: ret' .text 'high: ret' |
        $GCC -nostdlib -static -x assembler - -Wl,-e,0,--section-start=.boot=0x100000,-Ttext=0xc0100000 -o Kernel
    dump "" "$(address app test_main)"
    jq '.events[0].executable = ""' dump.json >nameless.json
    INPUT=nameless.json expect_folded "test_main 1" --elf Kernel --elf app
}

test_a_file_at_a_stated_address() {
    echo 'first: nop; ret; .globl second; second: ret' | $GCC -nostdlib -static-pie -x assembler - -Wl,-e,0 -o Kernel
    kernel_dump $((0x2000200000 + $(address Kernel second)))
    expect_unresolved --elf Kernel
    expect_match stderr 'outside Kernel.*Kernel@ADDRESS'
    expect_no_match stderr 'with --elf'
    expect_folded "second_[k] 1" --elf Kernel@0x2000200000
    sonde pack dump.json --elf Kernel@0x2000200000 -o packed
    INPUT=packed expect_folded "second_[k] 1"
    expect_status 1 sonde report dump.json --elf Kernel@high
    expect_match stderr 'must be an address'
    mkdir empty
    expect_status 1 sonde report dump.json --elf empty
    expect_match stderr 'holds no program'
}

test_a_given_listing_wins_over_the_cache() {
    mkdir -p "$XDG_CACHE_HOME/sonde/binaries"
    cp "$FIXTURES/app" "$XDG_CACHE_HOME/sonde/binaries/$(build_id "$FIXTURES/app")"
    dump_of "$FIXTURES/app" hidden
    expect_names hidden
    nm "$FIXTURES/app" | sed s/hidden/renamed/ >app.nm
    expect_names renamed --elf app.nm
    rm -r "$XDG_CACHE_HOME"
}

test_a_perf_map_names_its_own_process_only() {
    mkdir -p root/tmp
    echo '7000 f LazyCompile: countdown' | tee perf-2.map >root/tmp/perf-1.map
    dump '"ptr": 28672, "size": 4096, "name": ""' $((0x7009))
    expect_folded "LazyCompile: countdown 1" --elf root/tmp/perf-1.map
    expect_folded "LazyCompile: countdown 1" --sysroot root
    expect_unresolved --elf perf-2.map
}

test_compressed_names_and_lines_within_a_binary() {
    dump_of "$FIXTURES/app" hidden
    objcopy --compress-debug-sections=zlib-gnu "$FIXTURES/app" app
    readelf -S app >sections
    expect_match sections zdebug_info
    expect_line inner:5 --elf app
    objcopy --only-keep-debug "$FIXTURES/app" names
    xz names
    objcopy --strip-all --add-section .gnu_debugdata=names.xz "$FIXTURES/app" app
    expect_names hidden --elf app
}

run_tests
