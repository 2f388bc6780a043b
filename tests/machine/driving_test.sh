#!/usr/bin/env bash
# Starting the command that a user really types, and driving the guest's console.
# shellcheck source=tests/machine/fragile.sh
. "$(dirname "$0")/fragile.sh"

sizes_in() {
    sonde script "$1" --json | jq -r 'select(.type == "kmalloc") | .size' | xargs
}

test_record_through_make_repeats() {
    use_kernel ported riscv64
    write_makefile
    mkdir temporary
    for name in first second; do
        TMPDIR=$PWD/temporary expect_status 0 sonde record --elf sub/kernel.elf -o $name.sonde \
            "${STEPS[@]}" -- make -s qemu
    done
    expect_equal "$(cat stdout)" $'ready> work\ndone\nready> cleaned up'
    expect_equal "$(sizes_in first.sonde)" '3 2'
    cmp first.sonde second.sonde
    rmdir temporary
}

test_attach_through_a_script_leaves_out_the_boot() {
    use_kernel fragile cortex-m
    write_script "${qemu[*]} ${SLOWED[*]} -serial stdio | tee log"
    expect_status 0 sonde attach --elf "$kernel" -o run.sonde "${STEPS[@]}" -- ./run.sh
    expect_match log 'done'
    expect_between "$(share_of run.sonde real_work)" 10 100
    expect_equal "$(share_of run.sonde boot_work)" 0
}

test_piped_input_keeps_its_first_character() {
    use_kernel ported riscv64
    expect_status 0 sonde record --elf "$kernel" -o run.sonde -- "${qemu[@]}" <<<work
    expect_equal "$(sizes_in run.sonde)" '1 3 2'
}

test_a_text_that_never_comes_is_named() {
    use_kernel ported riscv64
    expect_status 125 sonde record --elf "$kernel" --expect 'ready> ' --expect login: -- "${qemu[@]}"
    expect_match stderr "expect 'login:' was never met"
    expect_status 124 sonde attach --elf "$kernel" --timeout 0.3 --expect login: -- "${qemu[@]}"
    expect_match stderr "expect 'login:' was never met"
}

test_no_qemu_or_two() {
    use_kernel ported riscv64
    expect_status 125 sonde attach --elf "$kernel" -- false
    expect_match stderr 'false ended with status 1 and started no QEMU'
    write_script "${qemu[*]}" "${qemu[*]}"
    expect_status 125 sonde record --elf "$kernel" --expect 'ready> ' -- ./run.sh
    expect_match stderr 'started a second QEMU'
    write_script "exec $(command -v "${qemu[0]}") ${qemu[*]:1} -display none"
    expect_status 125 sonde record --elf "$kernel" -- ./run.sh
    expect_match stderr 'by a path of its own'
    expect_status 0 sonde record --elf "$kernel" --expect 'ready> ' -- \
        env "$(command -v "${qemu[0]}")" "${qemu[@]:1}"
}

test_the_keyboard_is_the_guests() {
    use_kernel ported riscv64
    write_makefile
    expect_status 0 "$ON_TERMINAL" 'ready> ' $'\003\r' 'ready> ' $'work\r' 'done' $'\001x' -- \
        "$SONDE" record --elf sub/kernel.elf -o run.sonde -- make -s qemu
    expect_match stdout 'Ctrl-A X ends the run'
    expect_match stdout 'what\?'
    expect_equal "$(sizes_in run.sonde)" '1 3 3 2'
    sed -n '/ready> /,$p' stdout >later
    expect_no_match later 'running,'
}

test_steps_at_a_terminal() {
    use_kernel fragile i386
    write_script "exec ${qemu[*]} -nographic"
    expect_status 0 "$ON_TERMINAL" -- "$SONDE" attach --elf "$kernel" -o run.sonde "${STEPS[@]}" -- ./run.sh
    expect_between "$(share_of run.sonde real_work)" 10 100
}

test_the_users_own_clock_is_kept_and_not_taken_for_instructions() {
    use_kernel ported riscv64
    for flags in '-icount shift=4' '-accel tcg,thread=multi'; do
        # shellcheck disable=SC2086 # two words
        expect_status 0 sonde record --elf "$kernel" -o run.sonde --expect 'ready> ' -- "${qemu[@]}" $flags
        expect_match stderr 'not counts of instructions'
        expect_equal "$(fact run.sonde .clock)" wall
    done
}

test_snapshot_spares_the_disk() {
    use_kernel ported riscv64
    head -c 65536 /dev/zero >disk.img
    local steps=(--expect '(qemu)' --send 'qemu-io disk "write 0 512"' --expect '(qemu)')
    qemu+=(-serial null -monitor stdio -drive 'file=disk.img,format=raw,if=none,id=disk')
    sonde record --elf "$kernel" --snapshot "${steps[@]}" -- "${qemu[@]}" || true
    cmp disk.img <(head -c 65536 /dev/zero)
    sonde record --elf "$kernel" "${steps[@]}" -- "${qemu[@]}" || true
    expect_status 1 cmp disk.img <(head -c 65536 /dev/zero)
}

test_mistakes_are_named() {
    use_kernel fragile riscv64
    expect_status 2 sonde record --expect x -- ./app
    expect_status 2 sonde attach --elf "$kernel" --expect '' -- "${qemu[@]}"
    expect_status 2 sonde attach --elf "$kernel" --start --start -- "${qemu[@]}"
    expect_status 125 sonde attach --elf "$kernel" --send x -- "${qemu[@]}" -serial null
    expect_match stderr 'serial stdio'
}

run_tests
