#!/bin/sh
# usage: traps_seeds.sh DIR. The seeds are a fault as each kind of CPU logs it.
set -eu
cd "$1"
printf '%s\n' 'check_exception old: 0xffffffff new 0xe' \
    '     0: v=0e e=0002 i=0 cpl=0 IP=0008:001006f3 pc=001006f3 SP=0010:00106014 CR2=4000bad0' \
    'EAX=00006e6e EBX=00000068' 'EIP=001006f3 EFL=00000002' 'check_exception old: 0x8 new 0xd' >x86
echo 'riscv_cpu_do_interrupt: hart:1, async:0, cause:0007, epc:0x80000674, tval:0xbad0, desc=x' >riscv
printf '%s\n' 'Taking exception 4 [Data Abort] on CPU 0' '...with ESR 0x25/0x96000050' \
    '...with FAR 0xb00bad0' '...with ELR 0x402008dc' '...to EL1 PC 0x200 PSTATE 0x3c5' \
    'Exception return from AArch64 EL1 to AArch64 EL1 PC 0x402008dc' >aarch64
printf '%s\n' 'Taking exception 4 [Data Abort] on CPU 0' '...with CFSR.PRECISERR and BFAR 0x7000bad0' \
    'qemu: fatal: Lockup' 'R12=00001000 R13=000050b0 R14=0000002d R15=000000a6' >cortex-m
