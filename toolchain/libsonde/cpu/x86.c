/* x86-64 and i386. */
#include "cpu/cpu.h"

enum {
    /* QEMU's register block is 344 bytes for a 32-bit CPU, and 608 for a 64-bit one in any mode. */
    LEAST_WIDE_BLOCK = 500
};

static const char *const prefixes[] = {"x86_64-linux-gnu-", "x86_64-elf-", "i686-linux-gnu-",
                                       "i686-elf-",         "i386-elf-",   NULL};

const struct sonde_cpu sonde_cpu_x86_64 = {
    .name = "x86_64",
    .qemu_target = "x86_64",
    .machine = 62,
    .word_size = 8,
    .binutils_prefixes = prefixes,
    .relocations = (const struct sonde_relocation[]){{1, 64, SONDE_RELOCATION_SETS},
                                                     {10, 32, SONDE_RELOCATION_SETS},
                                                     {0}},
    .linux_syscalls = SONDE_SYSCALLS_X86_64,
    .register_count = 16,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_register = 16,
    .gdb_layouts =
        (const struct sonde_gdb_layout[]){
            {LEAST_WIDE_BLOCK, 8, 16,
             (const uint8_t[]){0, 3, 2, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
            {0},
        },
};

const struct sonde_cpu sonde_cpu_i386 = {
    .name = "i386",
    .qemu_target = "i386",
    .machine = 3,
    .word_size = 4,
    .binutils_prefixes = prefixes,
    .relocations = (const struct sonde_relocation[]){{1, 32, SONDE_RELOCATION_SETS}, {0}},
    .register_count = 8,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .return_register = 8,
    .gdb_layouts =
        (const struct sonde_gdb_layout[]){
            {LEAST_WIDE_BLOCK, 8, 16, (const uint8_t[]){0, 2, 3, 1, 7, 6, 4, 5}},
            {0, 4, 8, NULL},
            {0},
        },
};
