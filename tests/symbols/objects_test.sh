#!/usr/bin/env bash
# Finding binaries and naming their addresses, with dumps made from what binutils say of them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/symbols/dumps.sh
. "$ROOT/tests/symbols/dumps.sh"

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

test_one_compressed_section_among_plain_ones() {
    eu-elfcompress -q --force -t zlib -n .debug_line "$FIXTURES/app" -o app
    dump_of app hidden
    expect_line inner:5 --elf app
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

test_a_file_of_the_very_name_beats_one_with_an_ending() {
    echo '00001000 T ext4_main' >mkfs.ext4
    echo '00001000 T mkfs_main' >mkfs
    EXECUTABLE=/mkfs dump "" 4100
    expect_names mkfs_main --elf mkfs.ext4 --elf mkfs
    dump '"ptr": 4096, "size": 4096, "name": "/sbin/mkfs"' 4100
    expect_names mkfs_main --elf mkfs.ext4 --elf mkfs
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

test_the_function_after_rt_sigreturn_keeps_its_own_samples() {
    # shellcheck disable=SC2016 # it is assembly
    printf '%s\n' 'caller: call next' 'back: nop' 'restorer: mov $15, %rax; syscall' 'next: ret' >app.s
    $GCC -nostdlib -static app.s -Wl,-e,0 -o app
    dump "" "$(address app next)"
    jq '.sonde.version = 1' dump.json >in_syscall.json
    INPUT=in_syscall.json expect_names restorer --elf app
    jq ".events[1].exact = [[0, 0, $(address app back)]]" in_syscall.json >called.json
    INPUT=called.json expect_names "caller next" --elf app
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
    : >empty
    expect_status 1 sonde report dump.json --elf empty
    expect_match stderr "empty: it is empty"
    printf '0000000000000000 %s\n' 'T first' 't second' 'T third' >kallsyms
    expect_status 1 sonde report dump.json --elf kallsyms
    expect_match stderr "kallsyms: all its addresses are 0"
}

test_a_damaged_file_that_was_found_is_named() {
    dump_of "$FIXTURES/app" hidden
    mkdir -p root/guest
    head -c 2000 "$FIXTURES/app" >root/guest/app
    xz <"$FIXTURES/app" >whole.xz
    head -c 500 whole.xz >root/guest/app.xz
    expect_unresolved --sysroot root
    expect_match stderr "passed over: root/guest/app: .*cut short"
    expect_match stderr "passed over: root/guest/app.xz: xz failed"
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

test_a_pack_of_too_many_binaries_says_so_and_still_reads() {
    echo 'start: nop' >tiny.s
    $GCC -nostdlib -static -Wl,-n,-e,0,--build-id tiny.s -o tiny
    mkdir -p "$XDG_CACHE_HOME/sonde/binaries"
    cp tiny "$XDG_CACHE_HOME/sonde/binaries/$(build_id tiny)"
    jq -n --arg id "$(build_id tiny)" '{events: [range(1; 4200) | {pid: 1, tid: 1, kernel_frames: 0} +
        ({type: "mmap", ptr: (. * 4096), size: 4096, name: "/\(.)", build_id: $id},
         {type: "sample", stack: [. * 4096]})]}' >dump.json
    expect_status 0 sonde pack dump.json -o packed
    expect_match stderr 'A pack holds 4096 files at most'
    expect_status 0 sonde info packed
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
