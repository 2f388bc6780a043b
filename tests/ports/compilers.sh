# shellcheck shell=bash
# Builds the one-file core for each CPU, compiler and configuration.

DIST=$ROOT/build/dist
# shellcheck disable=SC2034 # for the tests that source this
CPUS=(x86_64 i386 riscv64 riscv32 aarch64 cortex-m3 cortex-m0 rv32imc)

declare -A COMPILERS=(
    [gcc x86_64]='x86_64-linux-gnu-gcc -mgeneral-regs-only -mno-red-zone'
    [gcc i386]='x86_64-linux-gnu-gcc -m32 -mgeneral-regs-only'
    [gcc riscv64]='riscv64-linux-gnu-gcc -mcmodel=medany'
    [gcc riscv32]='riscv64-linux-gnu-gcc -march=rv32imac -mabi=ilp32'
    [gcc aarch64]='aarch64-linux-gnu-gcc -mgeneral-regs-only'
    [gcc cortex-m3]='arm-linux-gnueabi-gcc -mcpu=cortex-m3 -mthumb'
    [gcc cortex-m0]='arm-linux-gnueabi-gcc -mcpu=cortex-m0 -mthumb'
    [gcc rv32imc]='riscv64-linux-gnu-gcc -march=rv32imc -mabi=ilp32'
    [clang x86_64]='clang --target=x86_64-none-elf -mgeneral-regs-only -mno-red-zone'
    [clang i386]='clang --target=i386-none-elf -mgeneral-regs-only'
    [clang riscv64]='clang --target=riscv64-none-elf -mcmodel=medany'
    [clang riscv32]='clang --target=riscv32-none-elf'
    [clang aarch64]='clang --target=aarch64-none-elf -mgeneral-regs-only'
    [clang cortex-m3]='clang --target=thumbv7m-none-eabi -mcpu=cortex-m3'
    [clang cortex-m0]='clang --target=thumbv6m-none-eabi -mcpu=cortex-m0'
    [clang rv32imc]='clang --target=riscv32-none-elf -march=rv32imc'
)

declare -A LANGUAGES=(
    [c]='-x c -std=c11 -Wstrict-prototypes -Wmissing-prototypes'
    [c++]='-x c++ -std=c++11 -fno-exceptions'
)

declare -A CONFIGURATIONS=(
    [smallest]='SAMPLES_ONLY=1 MAX_CPUS=1 LEVELS=1 CLOCK_BITS=32'
    [default]=''
    [tasks]='TASKS=1 MAX_CPUS=1 LEVELS=1 CLOCK_BITS=24'
    [no_walk]='PROCESSES=1 WALK=0'
    [everything]='TIER=SONDE_TIER_FULL TRAP_FRAMES=1 NOTICES=1 READER=1'
)

# compile COMPILER CPU LANGUAGE CONFIGURATION FLAG...
compile() {
    local command switch
    read -ra command <<<"${COMPILERS[$1 $2]} ${LANGUAGES[$3]}"
    for switch in ${CONFIGURATIONS[$4]}; do command+=("-DSONDE_$switch"); done
    "${command[@]}" -ffreestanding -fno-pie -fno-stack-protector -Wall -Wextra -Wshadow -Wvla \
        -Wundef -Werror "${@:5}" "$DIST/sonde.c" || fail "it does not compile cleanly: $*"
}

# expect_self_contained COMPILER CPU LANGUAGE CONFIGURATION LEVEL
expect_self_contained() {
    compile "$@" -c -o sonde.o
    local strays
    strays=$(nm -u sonde.o | awk '$2 !~ /^sonde_port_/ { print $2 }' | xargs)
    [ -z "$strays" ] || fail "$*: it needs $strays"
    # A weak helper of the compiler's can clash with nothing.
    strays=$(nm -g --defined-only sonde.o | awk '$3 !~ /^sonde_/ && !($2 == "W" && $3 ~ /^__aeabi_/) { print $3 }' | xargs)
    [ -z "$strays" ] || fail "$*: it defines $strays"
}

# has_cpp COMPILER CPU. Of GCC's C++ compilers, only x86's is worth its download for this.
has_cpp() {
    [[ $1 == clang || $2 == *86* ]]
}
