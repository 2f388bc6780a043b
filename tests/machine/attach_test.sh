#!/usr/bin/env bash
# sonde attach, on kernels that have no port.
# shellcheck source=tests/machine/lib.sh
. "$(dirname "$0")/lib.sh"

# sample_split COUNT CPU QEMU...
sample_split() {
    local kernel=$KERNELS/split-$2.elf
    expect_status 0 sonde attach --elf "$kernel" -F 10000 --samples "$1" -o split.sonde -- \
        "${@:3}" -nic none -kernel "$kernel"
}

is_within_3_points() (
    expect_between "$(share_of split.sonde 'kernel_main;ninety;sixty$')" 57 63
    expect_between "$(share_of split.sonde 'kernel_main;ninety;thirty$')" 27 33
    expect_between "$(share_of split.sonde 'kernel_main;ten$')" 7 13
)

# expect_split CPU QEMU...: chance alone can spoil the quick run, but not the long one.
expect_split() {
    sample_split 2500 "$@"
    is_within_3_points || sample_split 15000 "$@"
    is_within_3_points
    # Stopping only between translated blocks would find about one place in each function.
    expect_between "$(sonde script split.sonde --json | jq '.stack[0].address' | sort -u | wc -l)" 25 100
}

test_x86_64() {
    expect_split x86_64 qemu-system-x86_64
    sonde report split.sonde >answer
    expect_match answer 'debugger|from outside'
}

test_i386() {
    expect_split i386 qemu-system-i386
}

test_aarch64() {
    expect_split aarch64 qemu-system-aarch64 -M virt -cpu cortex-a53
}

test_cortex_m() {
    expect_split cortex-m qemu-system-arm -M mps2-an385
}

test_riscv64() {
    expect_split riscv64 qemu-system-riscv64 -M virt -bios none
}

test_every_cpu_is_sampled() {
    local kernel=$KERNELS/split-riscv64.elf
    sonde attach --elf "$kernel" --samples 300 -o all.json -- \
        qemu-system-riscv64 -M virt -bios none -smp 3 -nic none -kernel "$kernel"
    expect_equal "$(jq -c '[.events[] | select(.type == "sample") | .cpu] | group_by(.) | map(length)' \
        all.json)" '[100,100,100]'
}

test_joins_a_32_bit_kernel_in_a_64_bit_qemu_and_leaves_it_running() {
    local kernel=$KERNELS/split-i386.elf
    in_background qemu-system-x86_64 -display none -nic none -kernel "$kernel" \
        -gdb unix:stub,server=on,wait=off
    eventually test -S stub
    for _ in first second; do
        expect_status 0 sonde attach --elf "$kernel" --gdb stub --samples 200
        expect_between "$(share_of split-i386.sonde 'kernel_main;ninety;(sixty|thirty)$')" 70 99
    done
    ! has_ended "$started"
}

test_joins_every_cluster_also_after_another_debugger() {
    local kernel=$KERNELS/split-riscv64.elf
    in_background qemu-system-riscv64 -M sifive_u -smp 5 -bios none -display none -nic none \
        -kernel "$kernel" -gdb unix:stub,server=on,wait=off
    eventually test -S stub
    # The first leaves the stub in its multiprocess mode, as gdb does.
    for _ in first second; do
        expect_status 0 sonde attach --elf "$kernel" --gdb stub --samples 50 -o all.sonde
        expect_equal "$(fact all.sonde .cpus)" 5
    done
    eventually has_ticks "$started" $(($(ticks_of "$started") + 10))
}

test_user_code_counts_as_user_code() {
    local kernel=$KERNELS/two_modes.elf
    mkdir programs
    cp "$KERNELS/program.elf" programs/app
    local qemu=(qemu-system-riscv64 -M virt -bios none -nic none -kernel "$kernel"
        -device 'loader,file=programs/app')
    sonde attach --elf "$kernel" --elf programs -F 10000 --samples 300 -o given.sonde -- "${qemu[@]}"
    sonde attach --elf "$kernel" -F 10000 --samples 300 -o later.sonde -- "${qemu[@]}"
    sonde export later.sonde --to folded --user --elf programs/app >stacks
    expect_match stacks ';_start [0-9]+$'
    expect_no_match stacks '_\[k\]|0x'
    rm -r programs
    expect_between "$(share_of given.sonde '^app;_start$')" 25 75
    expect_between "$(share_of given.sonde 'on_ecall$')" 25 75
}

test_a_moved_kernel_and_a_listing() {
    cp "$KERNELS/moved.elf" .
    riscv64-linux-gnu-objcopy -O binary moved.elf moved.bin
    nm moved.elf >moved.nm
    local given
    for given in moved.elf moved.elf@0x80000000 moved.nm@0x80000000; do
        sonde attach --elf $given -F 10000 --samples 200 -o moved.sonde -- \
            qemu-system-riscv64 -M virt -bios none -nic none -kernel moved.bin
        [[ $given = *.nm@* ]] || expect_between "$(share_of moved.sonde 'kernel_main;ninety;sixty$')" 35 85
    done
    sonde export moved.sonde --to folded --elf moved.nm >stacks
    expect_match stacks 'kernel_main_.k.;ninety_.k.;sixty_.k. '
}

test_ctrl_c_ends_it_with_a_recording() {
    local kernel=$KERNELS/split-cortex-m.elf
    expect_status 0 "$ON_TERMINAL" 'samples; Ctrl-C' $'\003' -- "$SONDE" attach --elf "$kernel" -- \
        qemu-system-arm -M mps2-an385 -nic none -serial stdio -kernel "$kernel"
    expect_between "$(fact split-cortex-m.sonde .events.sample)" 1 1000000
}

start_sampling() {
    local kernel=$KERNELS/split-cortex-m.elf
    start_sonde attach --elf "$kernel" -o split.sonde -- \
        qemu-system-arm -M mps2-an385 -nic none -kernel "$kernel"
    eventually has_samples
    watch_emulator
}

has_samples() {
    [ "$(fact split.sonde '.events.sample // 0')" -gt 0 ]
}

# expect_ending STATUS
expect_ending() {
    expect_end "$started" "$1"
    has_samples
    expect_nothing_left
}

test_sigterm_ends_it_with_a_recording() {
    start_sampling
    kill -TERM "$started"
    expect_ending 0
}

test_a_full_disk_is_named() {
    start_sampling
    fill_disk 20000
    expect_ending 125
    expect_match stderr 'File too large'
}

test_a_joined_guest_runs_on_after_a_refusal() {
    local kernel=$KERNELS/split-i386.elf
    cp "$kernel" mips.elf
    printf '\010' | dd of=mips.elf bs=1 seek=18 conv=notrunc status=none # e_machine
    in_background qemu-system-i386 -bios qboot.rom -display none -nic none -kernel "$kernel" \
        -gdb unix:stub,server=on,wait=off
    eventually test -S stub
    expect_status 125 sonde attach --elf mips.elf --gdb stub
    expect_match stderr 'is not for x86, RISC-V or Arm'
    eventually has_ticks "$started" $(($(ticks_of "$started") + 10))
}

test_mistakes_are_named() {
    local kernel=$KERNELS/split-aarch64.elf
    expect_status 2 sonde attach -- qemu-system-i386
    expect_status 2 sonde attach --elf "$kernel"
    expect_status 125 sonde attach --elf "$kernel" --gdb ./missing
    expect_match stderr 'cannot connect to ./missing'
    expect_status 125 sonde attach --elf "$kernel" -- qemu-system-aarch64 -M nonsense
    expect_match stderr 'unsupported machine'
    expect_status 125 sonde attach --elf "$KERNELS/split-x86_64.elf" -- \
        qemu-system-arm -M mps2-an385 -nic none -kernel "$KERNELS/split-cortex-m.elf"
    expect_match stderr "is for x86_64, and the guest's CPU is another"
    expect_status 125 sonde attach --elf "$kernel" --timeout 0.3 -- \
        qemu-system-riscv64 -M virt -bios none -nic none -kernel "$KERNELS/split-riscv64.elf"
    expect_match stderr 'no CPU was seen in the code of'
    expect_equal "$(echo ./*.sonde)" './*.sonde'
}

run_tests
