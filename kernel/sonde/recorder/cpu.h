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

/* Fills in the registers of the code that called the function in which it stands. */
#define SONDE_NOT_INLINED __attribute__((noinline))
#ifdef __arm__
/* Thumb keeps no frame record, so the host unwinds from inside that function. */
#define SONDE_FIND_CALLER(registers)                                                        \
    __asm__ volatile("mov %0, pc\n\tmov %1, sp\n\tstr r7, %2"                               \
                     : "=&r"((registers).pc), "=&r"((registers).sp), "=m"((registers).fp)); \
    (registers).link = 0, (registers).saved = NULL, (registers).is_user = false
#else
/* The pc is within the call. An sp of 0 says that a frame is set up, so no hints are needed. */
#define SONDE_FIND_CALLER(registers)                                                          \
    (registers).pc = (uintptr_t)__builtin_return_address(0) - 1,                              \
    (registers).fp = ((const uintptr_t *)__builtin_frame_address(0))[-SONDE_RECORD_BELOW_FP], \
    (registers).sp = (registers).link = 0, (registers).saved = NULL, (registers).is_user = false
#endif

#endif
