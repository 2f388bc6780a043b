#!/usr/bin/env bash
# The unwinder against a shadow stack, at every instruction of programs/shapes.c on each CPU.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PROGRAMS=$ROOT/tests/symbols/programs
# LEVEL_KIND words; add O1, Os or more kinds for a longer run.
BUILDS=${BUILDS:-O0_frames O2_frames O2_frameless O2_nocfi O2_nothing}

flags_for() {
    case $1 in
    frames) echo -g -fno-omit-frame-pointer ;;
    frameless) echo -g -fomit-frame-pointer ;;
    nocfi) echo -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables ;;
    nothing) echo -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables ;;
    esac
}

# Each line is NAME STEPS, and broken and wrong for walks and then copies. No stack may be wrong. A
# walk without frame pointers must be marked broken. One other may be: between gcc's `ld s0` and
# `ld ra` on riscv, neither the walk nor the link register has the caller.
# With neither frame pointers nor CFI, most copies must still be whole.
expect_results() {
    cat results
    expect_equal "$(wc -l <results)" "$(find . -name '*_O*.o' | wc -l)"
    awk -v allowed="${UNKNOWABLE:-0}" '
        $2 < 100 || $4 || $6 || $5 > (/nothing/ ? $2 / 4 : 0) { exit 1 }
        /frameless|nothing/ ? !$3 : $3 > allowed { exit 1 }' results
}

# check GCC CLANG ADDRESS QEMU...: steps through one program that holds every build of the shapes.
check() {
    local -A compilers=([gcc]=$1 [clang]=$2)
    local address=$3 compiler build level kind name calls=
    shift 3
    for compiler in gcc clang; do
        [ -n "${compilers[$compiler]}" ] || continue
        for build in $BUILDS; do
            level=${build%_*} kind=${build#*_} name=${compiler}_$build
            # shellcheck disable=SC2046 # lists of words
            ${compilers[$compiler]} -c -ffreestanding -fno-pic "-$level" $(flags_for "$kind") \
                "-DENTRY=$name" "$PROGRAMS/shapes.c" -o "$name.o"
            calls+="void $name(void); $name();"
        done
    done
    echo "void finish(void) { for (;;); } void main(void) { $calls finish(); }" >main.c
    ${compilers[clang]} -c -ffreestanding -fno-pic -fno-omit-frame-pointer -g main.c \
        "$PROGRAMS/bare_start.S"
    ld.lld --nmagic "--defsym=TEXT_ADDRESS=$address" -T "$PROGRAMS/bare.ld" ./*.o -o shapes.elf
    cp shapes.elf boot.elf
    [ "$1" != qemu-system-x86_64 ] || x86_64-linux-gnu-objcopy -O elf32-i386 boot.elf
    timeout 120 "$ROOT/build/tests/symbols/stepper" shapes.elf \
        "$@" -nodefaults -nic none -display none -kernel boot.elf -S -gdb stdio >results
    expect_results
}

test_x86_64() {
    check "x86_64-linux-gnu-gcc" "clang --target=x86_64-linux-gnu" 0x100000 qemu-system-x86_64
}

test_i386() {
    check "x86_64-linux-gnu-gcc -m32" "clang --target=i386-linux-gnu" 0x100000 qemu-system-i386
}

test_riscv64() {
    UNKNOWABLE=1 check "riscv64-linux-gnu-gcc -mcmodel=medany -mno-relax" \
        "clang --target=riscv64 -march=rv64gc -mabi=lp64d -mcmodel=medany -mno-relax" \
        0x80000000 qemu-system-riscv64 -M virt -bios none
}

test_riscv32() {
    local flags="-march=rv32imac -mabi=ilp32 -mno-relax"
    UNKNOWABLE=1 check "riscv64-linux-gnu-gcc $flags" "clang --target=riscv32 $flags" \
        0x80000000 qemu-system-riscv32 -M virt -bios none
}

test_aarch64() {
    local flags="-mgeneral-regs-only -mstrict-align"
    # Newer clangs may put a leaf's return address aside with no frame, and a walk is then marked broken.
    check "aarch64-linux-gnu-gcc $flags" "clang --target=aarch64-none-elf $flags -mno-omit-leaf-frame-pointer" \
        0x40200000 qemu-system-aarch64 -M virt -cpu cortex-a53
}

test_cortex_m() {
    check "" "clang --target=thumbv7m-none-eabi" 0 qemu-system-arm -M mps2-an385
}

run_tests
