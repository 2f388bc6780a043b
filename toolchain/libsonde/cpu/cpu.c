/* The list of CPUs. */
#include "cpu/cpu.h"

const struct sonde_cpu *const sonde_cpus[] = {
    &sonde_cpu_x86_64,
    &sonde_cpu_i386,
    &sonde_cpu_riscv64,
    &sonde_cpu_riscv32,
    &sonde_cpu_aarch64,
    &sonde_cpu_arm,
    NULL,
};

/* A 64-bit kernel for multiboot is often wrapped as ELF32, so the word size only breaks a tie. */
const struct sonde_cpu *sonde_cpu_for_machine(uint64_t machine, unsigned word_size)
{
    const struct sonde_cpu *found = NULL;
    for (const struct sonde_cpu *const *cpu = sonde_cpus; *cpu; cpu++)
        if ((*cpu)->machine == machine && (!found || (*cpu)->word_size == word_size))
            found = *cpu;
    return found;
}

const struct sonde_cpu *sonde_cpu_named(const char *name)
{
    const struct sonde_cpu *const *cpu = sonde_cpus;
    while (*cpu && strcmp((*cpu)->name, name) != 0)
        cpu++;
    return *cpu;
}
