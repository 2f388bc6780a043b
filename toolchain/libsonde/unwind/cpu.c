/* Finds the description of a binary's CPU. */
#include "unwind/decoders.h"

enum {
    X86_64_FP = 6,
    X86_64_SP = 7,
    X86_64_PC = 16,
    I386_SP = 4,
    I386_FP = 5,
    I386_PC = 8
};

static const struct sonde_cpu x86_64 = {SONDE_ELF_X86_64, 8, X86_64_SP, X86_64_FP,
                                        X86_64_PC,        0, NULL};
static const struct sonde_cpu x86_32 = {SONDE_ELF_I386, 4, I386_SP, I386_FP, I386_PC, 0, NULL};

/* A 64-bit kernel for multiboot is often wrapped as ELF32, so only riscv goes by class. */
const struct sonde_cpu *sonde_cpu_of(const struct sonde_elf *elf)
{
    switch (elf->machine) {
    case SONDE_ELF_X86_64:
        return &x86_64;
    case SONDE_ELF_I386:
        return &x86_32;
    case SONDE_ELF_RISCV:
        return elf->word_size == 8 ? &sonde_cpu_riscv64 : &sonde_cpu_riscv32;
    case SONDE_ELF_AARCH64:
        return &sonde_cpu_aarch64;
    case SONDE_ELF_ARM:
        return &sonde_cpu_thumb;
    default:
        return NULL;
    }
}
