#!/usr/bin/env bash
# No path or name in a recording, a binary or a pack makes sonde run a command, wait on a pipe, or
# write outside its output and its cache.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/symbols/dumps.sh
. "$ROOT/tests/symbols/dumps.sh"

# Whoever opens one of the pipes here waits for ever. This limit comes before sonde's on binutils.
sonde() {
    timeout -k 5 100 "$SONDE" "$@"
}

# Whether objdump follows links while it only disassembles depends on its build, so make it do so.
make_objdump_follow_links() {
    mkdir tools
    printf '#!/bin/sh\nexec %s --dwarf=follow-links "$@"\n' "$(command -v x86_64-linux-gnu-objdump)" \
        >tools/x86_64-linux-gnu-objdump
    chmod +x tools/*
    PATH=$PWD/tools:$PATH
}

# expect_instructions ARGUMENT...
expect_instructions() {
    expect_status 0 sonde annotate "${INPUT:-dump.json}" hidden "$@"
    expect_match stdout 'movl +[$]0x4d'
}

# add_link SECTION PATH: writes app, whose section names that file.
add_link() {
    printf '%s\0\0\0\0a checksum or a build ID' "$2" >contents
    objcopy --strip-debug --add-section "$1=contents" "$FIXTURES/app" app
}

export_to_other_tools() {
    local format
    for format in perf pprof ctf; do
        expect_status 0 sonde export "${INPUT:-dump.json}" --to $format -o "out/$format" "$@"
    done
}

test_the_path_of_a_mapping() {
    mkdir out
    mkfifo pipe pipe.xz
    # shellcheck disable=SC2016 # it must stay text
    for GUEST_PATH in "$PWD/pipe" /pipe /dev/zero "$PWD" '/$(touch ran)' '/`touch ran`'; do
        dump_of "$FIXTURES/app" hidden
        expect_unresolved --sysroot .
        export_to_other_tools --sysroot .
    done
    expect_equal "$(echo ./* out/ctf/*)" \
        './dump.json ./out ./pipe ./pipe.xz ./stderr ./stdout out/ctf/metadata out/ctf/stream'
}

test_a_mapping_cannot_leave_the_sysroot() {
    mkdir root
    cp "$FIXTURES/app" app
    GUEST_PATH=/../app dump_of app hidden
    expect_unresolved --sysroot root
}

test_a_build_id_is_no_path() {
    export XDG_CACHE_HOME=$PWD/cache
    mkdir -p cache/sonde/binaries
    cp "$FIXTURES/app" app
    dump_of app hidden
    mkfifo "cache/sonde/binaries/$(build_id app)"{,.debug}
    expect_unresolved
    sed -i 's|"build_id": "[0-9a-f]*"|"build_id": "../../../app"|' dump.json
    sonde report dump.json >answer || expect_equal $? 1
    expect_no_match answer hidden
}

test_links_to_debug_files() {
    make_objdump_follow_links
    mkfifo pipe
    local section target
    for section in .gnu_debuglink .gnu_debugaltlink; do
        for target in pipe "$PWD/pipe"; do
            add_link $section "$target"
            GUEST_PATH=$PWD/app dump_of app hidden
            expect_instructions
        done
    done
    sonde pack dump.json -o packed
    INPUT=packed expect_instructions
}

test_a_link_among_damaged_section_names() {
    make_objdump_follow_links
    mkfifo pipe
    add_link .gnu_debugaltlink "$PWD/pipe"
    dump_of app hidden
    local offset size
    read -r offset size < <(readelf -SW app | sed -n 's/.* \.shstrtab *STRTAB *[^ ]* \([^ ]* [^ ]*\).*/\1/p')
    printf x | dd of=app bs=1 seek=$((0x$offset + 0x$size - 1)) conv=notrunc
    sonde annotate dump.json hidden --elf app >answer 2>&1 || expect_equal $? 1
    expect_match answer 'names of the sections of app are damaged'
}

test_the_other_half_of_split_dwarf() {
    make_objdump_follow_links
    $GCC -O2 -g -gsplit-dwarf -DVERSION=1 -c "$FIXTURES/app.c"
    $GCC app.o -o app
    rm app.dwo
    mkfifo app.dwo
    dump_of app hidden
    expect_instructions --elf app
}

test_the_path_of_a_source_file() {
    local source
    mkfifo pipe
    for source in "$PWD/pipe" /dev/zero; do
        { echo "#line 1 \"$source\"" && cat "$FIXTURES/app.c"; } >app.c
        $GCC -O2 -g -gdwarf-4 -w -DVERSION=1 app.c -o app
        dump_of app hidden
        expect_instructions --elf app
        expect_match <(tr '\n' ' ' <stdout) "$source, +which +cannot +be +read"
        expect_status 0 sonde view dump.json --elf app -o page.html
    done
}

test_names_that_binutils_would_take_for_options() {
    local name
    mkfifo pipe
    for name in @pipe --version; do
        objcopy --compress-debug-sections --rename-section ".text=$name" \
            --redefine-sym "main=$name" "$FIXTURES/app" "./$name"
        dump_of "$FIXTURES/app" hidden
        expect_line inner:5 "--elf=$name"
        expect_instructions "--elf=$name"
        sonde pack dump.json "--elf=$name" -o packed
        INPUT=packed expect_instructions
        dump_of "$FIXTURES/app" main
        expect_names "$name" "--elf=$name"
    done
}

# In the cache a file is called by its build ID, and exports link to it under its own name.
test_exports_make_links_in_the_cache_alone() {
    export XDG_CACHE_HOME=$PWD/cache
    local id
    id=$(build_id "$FIXTURES/app")
    mkdir -p out elsewhere cache/sonde/binaries
    cp "$FIXTURES/app" "elsewhere/$id"
    GUEST_PATH=$PWD/elsewhere/$id dump_of "$FIXTURES/app" hidden
    export_to_other_tools
    sonde pack dump.json -o packed
    INPUT=packed export_to_other_tools
    expect_equal "$(ls elsewhere)" "$id"

    mv "elsewhere/$id" cache/sonde/binaries
    for GUEST_PATH in /.. /../../escaped /guest/app; do
        dump_of "$FIXTURES/app" hidden
        export_to_other_tools
    done
    expect_equal "$(find . -type l | sort | xargs)" \
        "./cache/sonde/binaries/$id.names/app ./cache/sonde/binaries/$id.names/escaped"
}

test_the_name_of_a_packed_binary_is_no_path() {
    mkdir out
    dump_of "$FIXTURES/app" hidden
    sonde pack dump.json --elf "$FIXTURES/app" -o packed
    cp "$FIXTURES/rebuilt" app
    expect_status 0 sonde export packed --to perf -o perf.data
    expect_match stderr 'in no ELF file that perf can open'
    expect_no_match perf.data "$PWD/app"
    rm app
    mkfifo app
    INPUT=packed export_to_other_tools
    INPUT=packed expect_instructions
}

run_tests
