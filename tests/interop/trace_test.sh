#!/usr/bin/env bash
# A trace against callgrind and its reader, of Debian's Linux, and with the plugin under sanitizers.
# shellcheck source=tests/tracer/lib.sh
. "$(dirname "$0")/../tracer/lib.sh"
# shellcheck source=tests/tracer/linux.sh
. "$ROOT/tests/tracer/linux.sh"

OWN='own_compare|own_fibonacci|own_fill|own_sort'

# Prints "NAME INSTRUCTIONS" for the program's own functions, as callgrind's reader sums them.
own_instructions() {
    callgrind_annotate --threshold=100 --auto=no "$1" | tr -d , |
        sed -nE "s/^ *([0-9]+) .*:($OWN) .*/\2 \1/p" | sort
}

own_calls() {
    callgrind_annotate --threshold=100 --auto=no --tree=calling "$1" | tr -d , |
        sed -nE "s/.* > .*:($OWN) \(([0-9]+)x\).*/\1 \2/p" |
        awk '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }' | sort
}

test_a_programs_functions_have_callgrinds_counts() {
    valgrind -q --tool=callgrind --separate-recs=1 --callgrind-out-file=theirs "$KERNELS/workload-static" 7
    sonde trace -o run.sonde -- "$KERNELS/workload-static" 7
    own_instructions theirs >instructions
    own_calls theirs >calls
    expect_equal "$(cat instructions calls | wc -l)" 8

    sonde report run.sonde --json >report.json
    local own='.functions[] | select(.name | startswith("own_")) | select(.kernel | not)'
    jq -r "$own | \"\(.name) \(.self)\"" report.json | sort | diff - instructions
    jq -r "$own | \"\(.name) \(.calls)\"" report.json | sort | diff - calls

    sonde export run.sonde --to callgrind -o ours
    own_instructions ours | diff - instructions
    own_calls ours | diff - calls
    expect_status 0 callgrind_annotate ours
    expect_match stdout "^ *$(jq .total report.json | sed -E ':a; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; ta') .*PROGRAM TOTALS"
    expect_match stdout '^ *[0-9,]+ .* numbers\[i\] = seed'
}

test_linux_from_its_kallsyms_with_kaslr_off_and_on() {
    prepare_linux
    for layout in nokaslr kaslr; do
        SONDE=$ROOT/build/bin/sonde expect_status 0 sonde trace -o linux.sonde --elf kallsyms --elf init \
            --timeout 280 -- "${LINUX[@]}" -append "$LINUX_ARGUMENTS $layout FORKS=50"
        folded linux.sonde --weight calls --function kernel_clone >entered
        expect_equal "$(awk '/^init;_start;.*;fork_and_wait;syscall;.*;[a-z0-9_]*_sys_fork;kernel_clone [0-9]+$/ { sum += $NF }
            END { print sum }' entered)" 50
        sonde report linux.sonde --kernel --json >report.json
        expect_between "$(jq '1 - (.trust.broken + .trust.cut) / .total' report.json)" 0.999 1
        # The rest is the firmware, and the code that unpacks the kernel.
        expect_between "$(jq '1 - .trust.unresolved / .total' report.json)" 0.8 1
    done
}

test_the_plugin_under_asan_and_ubsan() {
    mkdir -p bin lib/sonde
    cp "$ROOT/build/bin/sonde" bin
    ln -s "$ROOT/build/share" share
    for interface in 1 2 7; do
        ln -s "$ROOT/build/tests/tracer/sanitized-$interface.so" "lib/sonde/trace-$interface.so"
    done
    # The runtime must be the first library in QEMU, which is not built with it.
    local sanitized=(timeout 300 env "LD_PRELOAD=$(gcc -print-file-name=libasan.so)"
        ASAN_OPTIONS=exitcode=99:detect_leaks=0 bin/sonde)
    expect_status 0 "${sanitized[@]}" trace -o run.sonde -- "$KERNELS/workload" 3 more
    expect_no_match stderr 'runtime error|Sanitizer'
    for cpu in riscv64 aarch64 thumb cortex-m; do
        # shellcheck disable=SC2046 # a list of words
        expect_status 0 "${sanitized[@]}" trace -o run.sonde --elf "$KERNELS/preempted-$cpu.elf" --timeout 120 \
            --expect 'done ' -- $(qemu_for $cpu) -nic none -kernel "$KERNELS/preempted-$cpu.elf"
        expect_no_match stderr 'runtime error|Sanitizer'
    done
}

run_tests
