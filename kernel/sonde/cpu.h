/* What the core must know about each kind of CPU: frame layouts, register numbers and atomics. */
#ifndef SONDE_CPU_H
#define SONDE_CPU_H

#include "port.h"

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

/*
 * Atomics, on words only, so that no CPU needs a library for them. `order` is a C11 ordering
 * without its prefix; meta/docs/architecture.md says why each is enough.
 */
#if SONDE_MAX_CPUS > 1
#define SONDE_LOAD(place, order) __atomic_load_n(&(place), __ATOMIC_##order)
#define SONDE_STORE(place, value, order) __atomic_store_n(&(place), value, __ATOMIC_##order)
#else
/* Interrupts see one CPU's accesses in program order, so only the compiler must be held. */
#define SONDE_LOAD(place, order)                                                 \
    __extension__({                                                              \
        __typeof__(place) loaded_ = __atomic_load_n(&(place), __ATOMIC_RELAXED); \
        __atomic_signal_fence(__ATOMIC_##order);                                 \
        loaded_;                                                                 \
    })
#define SONDE_STORE(place, value, order)                     \
    do {                                                     \
        __atomic_signal_fence(__ATOMIC_##order);             \
        __atomic_store_n(&(place), value, __ATOMIC_RELAXED); \
        __atomic_signal_fence(__ATOMIC_##order);             \
    } while (0)
#endif

/* Compare and swap, sequentially consistent. */
static inline bool sonde_swap_if(uintptr_t *place, uintptr_t expected, uintptr_t value)
{
#if SONDE_SAMPLES_ONLY && SONDE_MAX_CPUS == 1 && SONDE_LEVELS == 1
    /* There is one writer, and control touches its words only once it has stopped. */
    bool is_expected = *place == expected;
    if (is_expected)
        SONDE_STORE(*place, value, SEQ_CST);
    return is_expected;
#elif defined(__aarch64__) && !defined(__ARM_FEATURE_ATOMICS) && __STDC_HOSTED__ == 0
    /* The builtin would call libgcc, unless built with -mno-outline-atomics. */
    uintptr_t found;
    unsigned failed;
    __asm__ volatile("1: ldaxr %0, %2\n\tcmp %0, %3\n\tb.ne 2f\n\tstlxr %w1, %4, %2\n\t"
                     "cbnz %w1, 1b\n2:"
                     : "=&r"(found), "=&r"(failed), "+Q"(*place)
                     : "r"(expected), "r"(value)
                     : "cc", "memory");
    return found == expected;
#else
    return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
#endif
}

/* Returns the new value. It goes round again only when another writer has got ahead. */
static inline uintptr_t sonde_increment(uintptr_t *place)
{
    uintptr_t value;
    do
        value = SONDE_LOAD(*place, RELAXED);
    while (!sonde_swap_if(place, value, value + 1));
    return value + 1;
}

/* Times that another CPU may read. With 32-bit words it may see one half updated. */
static inline uint64_t sonde_load_time(const uint64_t *place)
{
#if UINTPTR_MAX > UINT32_MAX
    return __atomic_load_n(place, __ATOMIC_RELAXED);
#else
    return *(const volatile uint64_t *)place;
#endif
}

static inline void sonde_store_time(uint64_t *place, uint64_t time)
{
#if UINTPTR_MAX > UINT32_MAX
    __atomic_store_n(place, time, __ATOMIC_RELAXED);
#else
    *(volatile uint64_t *)place = time;
#endif
}

#endif
