#!/usr/bin/env bash
# sonde boot: streams, files, and finding the guest.
# shellcheck source=tests/machine/lib.sh
. "$(dirname "$0")/lib.sh"

test_streams_and_status() {
    expect_status 7 sonde boot --env WHO=world -c "echo hello \$WHO; echo oops >&2; exit 7"
    expect_equal "$(cat stdout)" 'hello world'
    expect_equal "$(cat stderr)" oops
}

test_every_byte_passes_both_ways() {
    head -c 1000000 "$SONDE" >input
    for arch in x86_64 riscv64; do
        sonde boot --arch $arch -c cat < <(cat input) | cmp - input
    done
    sonde boot --cpus 2 -c cat < <(cat input) | cmp - input
}

test_input_is_not_touched_unless_it_is_read() {
    mkfifo idle
    expect_equal "$(sonde boot -c 'echo done' <>idle)" 'done'
    expect_equal "$(echo kept | { sonde boot -c true && cat; })" kept
    expect_status 124 sonde boot --timeout 0.5 -c cat <>idle
    expect_no_match stderr 'does not answer'
}

test_commands_can_come_on_standard_input() {
    expect_status 3 sonde boot <<<$'echo one\nexit 3'
    expect_equal "$(cat stdout)" one
}

test_the_shell_on_a_terminal() {
    expect_status 5 "$ON_TERMINAL" '# ' $'cat\r' cat $'typed\r' typed '' typed $'\003' '# ' \
        $'echo kept >file; exit 5\r' -- "$SONDE" boot --out out
    expect_equal "$(cat out/file)" kept
    expect_status 130 "$ON_TERMINAL" '# ' $'\035' -- "$SONDE" boot
}

test_files_go_in_and_come_out() {
    mkdir -p data/deep
    echo inner >'data/deep/a, b.txt'
    echo old >changed
    echo same >unchanged
    printf '#!/bin/sh\necho from a script\n' >tool
    chmod +x tool
    sonde boot --add data/ --add changed --add unchanged --add tool --out new/out -c \
        'mkdir made; cp "data/deep/a, b.txt" made/copy; echo new >>changed; tool >said
         runas 1000 cp unchanged data/theirs; cp /bin/profile big'
    expect_equal "$(cd new/out && find . -type f | sort | xargs)" \
        './big ./changed ./data/theirs ./made/copy ./said'
    expect_equal "$(cd new/out && cat made/copy changed said data/theirs | xargs)" \
        'inner old new from a script same'
    cmp new/out/big "$GUEST/profile"
}

test_files_that_are_not_kept_are_mentioned() {
    expect_status 0 sonde boot -c 'echo >one'
    expect_match stderr '1 file .* not kept'
    test ! -e one
}

test_a_timeout_still_brings_files_and_recordings() {
    expect_status 124 sonde boot --timeout 2 --add "$WORKLOADS/endless" --out . \
        -c 'echo early >note; endless & profile -o cut.sonde endless'
    expect_equal "$(cat note)" early
    expect_between "$(share_of cut.sonde 'forever$')" 90 100
}

start_endless() {
    start_sonde boot --add "$WORKLOADS/endless" --out out \
        -c 'echo early >note; cp /bin/profile big; endless'
    eventually grep -q running stdout
    watch_emulator
}

test_sigterm_still_brings_files() {
    start_endless
    kill -TERM "$started"
    expect_end "$started" 143
    expect_equal "$(cat out/note)" early
    expect_nothing_left
}

test_a_killed_qemu_is_named() {
    start_endless
    kill -KILL "$emulator"
    expect_end "$started" 125
    expect_match stderr 'QEMU was killed by signal 9'
    expect_match stderr 'did not all arrive'
    expect_nothing_left
}

test_a_full_disk_leaves_no_part_of_a_file() {
    start_endless
    fill_disk 4000
    kill -TERM "$started"
    expect_end "$started" 143
    expect_match stderr "cannot write the guest's big: File too large"
    test ! -e out/big
    expect_nothing_left
}

test_links_and_pipes_in_the_folder_are_not_followed() {
    mkdir -p out/deep outside
    echo safe >outside/file
    ln -s ../outside/file out/link
    ln outside/file out/twin
    ln -s ../../outside/missing out/deep/dangling
    ln -s ../outside out/folder
    mkfifo out/pipe out/other_pipe
    sonde boot --out out -c \
        'echo new >link; echo new >twin; echo new >pipe; mkdir deep; echo new >deep/dangling'
    expect_equal "$(cat out/{link,twin,pipe,deep/dangling} | xargs)" 'new new new new'
    for name in folder other_pipe; do
        expect_status 125 sonde boot --out out -c "mkdir $name; echo new >$name/file"
        expect_match stderr "cannot create the guest's $name"
    done
    expect_equal "$(ls outside) $(cat outside/file)" 'file safe'
}

test_a_files_name_is_only_a_name() {
    local name="\$(touch ran) -rf *"
    sonde boot --out out -c "echo new >'$name'"
    expect_equal "$(find . -type f)" "./out/$name"
}

test_a_moved_tree_works_through_a_link_on_the_path() {
    mkdir -p 'odd, name/bin' 'odd, name/share/sonde' links
    cp "$SONDE" 'odd, name/bin/sonde'
    ln -s '../odd, name/bin/sonde' links/linked
    expect_status 125 links/linked boot -c true
    expect_match stderr 'guest is missing'
    cp -r "$GUEST/.." 'odd, name/share/sonde/x86_64'
    expect_equal "$(PATH=$PWD/links:$PATH linked boot -c 'echo found')" found
}

# edit_qemu_arguments OLD NEW: puts a QEMU on the PATH that makes this change to each argument.
edit_qemu_arguments() {
    mkdir -p edited
    # shellcheck disable=SC2016 # for the script to expand
    printf '#!/usr/bin/env bash\nexec %q "${@/%s/%s}"\n' "$(command -v qemu-system-x86_64)" "$1" "$2" \
        >edited/qemu-system-x86_64
    chmod +x edited/qemu-system-x86_64
    PATH=$PWD/edited:$PATH
}

test_a_guest_without_a_link_says_so() {
    edit_qemu_arguments disable-modern=on disable-legacy=on
    expect_status 125 sonde boot -c true
    expect_match stderr 'cannot reach the host: the machine has no legacy virtio console'
}

test_mistakes_are_named() {
    expect_status 125 env PATH=/nowhere "$SONDE" boot -c true
    expect_match stderr 'qemu-system-x86_64 is not on PATH'
    expect_status 125 sonde boot --add missing -c true
    expect_match stderr 'missing: No such file'
    mkfifo pipe
    expect_status 125 sonde boot --add pipe -c true
    expect_status 125 sonde boot --arch riscv64 --add "$GUEST/true" -c true
    expect_match stderr 'is a program for x86_64, but the guest is riscv64'
    expect_status 125 sonde boot --memory 1M -c true
    expect_match stderr 'too small'
    expect_status 2 sonde boot --cpus 9
}

run_tests
