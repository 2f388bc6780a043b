/* What the core must know about each kind of CPU: frame layouts and register numbers. */
#ifndef SONDE_CPU_H
#define SONDE_CPU_H

#include "../port.h"

/* A frame record is the caller's frame pointer, then the return address. It lies this many words
 * below the frame pointer. */
#ifdef __riscv
#define SONDE_RECORD_BELOW_FP 2
#else
#define SONDE_RECORD_BELOW_FP 0
#endif

/* The ELF machine number, and DWARF's numbers for sp, fp and the link register. */
#if defined(__x86_64__)
enum {
    SONDE_ELF_MACHINE = 62,
    SONDE_DWARF_SP = 7,
    SONDE_DWARF_FP = 6,
    SONDE_DWARF_LINK = -1
};
#elif defined(__i386__)
enum {
    SONDE_ELF_MACHINE = 3,
    SONDE_DWARF_SP = 4,
    SONDE_DWARF_FP = 5,
    SONDE_DWARF_LINK = -1
};
#elif defined(__riscv)
enum {
    SONDE_ELF_MACHINE = 243,
    SONDE_DWARF_SP = 2,
    SONDE_DWARF_FP = 8,
    SONDE_DWARF_LINK = 1
};
#elif defined(__aarch64__)
enum {
    SONDE_ELF_MACHINE = 183,
    SONDE_DWARF_SP = 31,
    SONDE_DWARF_FP = 29,
    SONDE_DWARF_LINK = 30
};
#elif defined(__arm__)
enum {
    SONDE_ELF_MACHINE = 40,
    SONDE_DWARF_SP = 13,
    SONDE_DWARF_FP = 7,
    SONDE_DWARF_LINK = 14
};
#else
#error "Sonde does not know this CPU: add it to cpu.h"
#endif

#define SONDE_DWARF_REGISTERS 32
#define SONDE_HAS_LINK_REGISTER (SONDE_DWARF_LINK >= 0)

#define SONDE_NOT_INLINED __attribute__((noinline))

/* The pc within the call of the function in which this stands, and that caller's frame pointer. */
#ifdef __arm__
#define SONDE_CALLER_PC() (((uintptr_t)__builtin_return_address(0) & ~(uintptr_t)1) - 1)
#define SONDE_CALLER_FP() 0
#else
#define SONDE_CALLER_PC() ((uintptr_t)__builtin_return_address(0) - 1)
#define SONDE_CALLER_FP() (((const uintptr_t *)__builtin_frame_address(0))[-SONDE_RECORD_BELOW_FP])
#endif

/*
 * Makes registers that were zeros into those of that caller. An sp of 0 says that it has set up its
 * frame, so that no hints are needed. Thumb code keeps no frame record, so there the host unwinds
 * from inside the present function, and the caller's own pc is kept as the link register.
 */
static inline __attribute__((always_inline)) const struct sonde_registers *
sonde_set_caller(struct sonde_registers *registers, uintptr_t pc, uintptr_t fp)
{
#ifdef __arm__
    (void)fp;
    __asm__ volatile("mov %0, pc\n\tmov %1, sp\n\tstr r7, %2"
                     : "=&r"(registers->pc), "=&r"(registers->sp), "=m"(registers->fp));
    registers->link = pc;
#else
    registers->pc = pc;
    registers->fp = fp;
#endif
    return registers;
}

#endif
