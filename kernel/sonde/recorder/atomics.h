/*
 * Atomics, on words only, so that no CPU needs a library for them. `order` is a C11 ordering
 * without its prefix; meta/docs/architecture.md says why each is enough.
 */
#ifndef SONDE_ATOMICS_H
#define SONDE_ATOMICS_H

#include "../port.h"

#if SONDE_MAX_CPUS > 1
#define SONDE_LOAD(place, order) __atomic_load_n(&(place), __ATOMIC_##order)
#define SONDE_STORE(place, value, order) __atomic_store_n(&(place), value, __ATOMIC_##order)
#else
/* Interrupts see one CPU's accesses in program order, so only the compiler must be held. */
#define SONDE_HOLD_COMPILER(order)              \
    if (__ATOMIC_##order != __ATOMIC_RELAXED) { \
        __asm__ volatile("" ::: "memory");      \
    }
#define SONDE_LOAD(place, order)                                                   \
    __extension__({                                                                \
        __typeof__(place) loaded_ = *(const volatile __typeof__(place) *)&(place); \
        SONDE_HOLD_COMPILER(order)                                                 \
        loaded_;                                                                   \
    })
#define SONDE_STORE(place, value, order)                   \
    do {                                                   \
        SONDE_HOLD_COMPILER(order)                         \
        *(volatile __typeof__(place) *)&(place) = (value); \
        SONDE_HOLD_COMPILER(order)                         \
    } while (0)
#endif

/* For a hook to read what only control changes. On one CPU, control never runs meanwhile. */
#if SONDE_MAX_CPUS > 1
#define SONDE_LOAD_SETTING(place, order) SONDE_LOAD(place, order)
#else
#define SONDE_LOAD_SETTING(place, order) (place)
#endif

/* Whether anything can come between two steps of code that has masked interrupts. */
#define SONDE_HAS_RIVALS (SONDE_MAX_CPUS > 1 || SONDE_LEVELS > 1)

/*
 * Compare and swap, sequentially consistent. Interrupts must be masked, which is all that a machine
 * without rivals needs. For an NMI on a CPU without atomics, see sonde_claim_buffer().
 */
#if !SONDE_HAS_RIVALS || !SONDE_HAS_ATOMICS
static inline __attribute__((always_inline)) bool sonde_swap_if(uintptr_t *place,
                                                                uintptr_t expected, uintptr_t value)
{
    if (*place != expected)
        return false;
    SONDE_STORE(*place, value, RELAXED);
    return true;
}
#elif defined(__aarch64__) && !defined(__ARM_FEATURE_ATOMICS) && __STDC_HOSTED__ == 0
/* The builtin would call libgcc, unless built with -mno-outline-atomics. */
static inline bool sonde_swap_if(uintptr_t *place, uintptr_t expected, uintptr_t value)
{
    uintptr_t found;
    unsigned failed;
    __asm__ volatile("1: ldaxr %0, %2\n\tcmp %0, %3\n\tb.ne 2f\n\tstlxr %w1, %4, %2\n\t"
                     "cbnz %w1, 1b\n2:"
                     : "=&r"(found), "=&r"(failed), "+Q"(*place)
                     : "r"(expected), "r"(value)
                     : "cc", "memory");
    return found == expected;
}
#else
static inline __attribute__((always_inline)) bool sonde_swap_if(uintptr_t *place,
                                                                uintptr_t expected, uintptr_t value)
{
    return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}
#endif

/* These two return what was there. They go round again only when a rival has got ahead. */
static inline __attribute__((always_inline)) uintptr_t sonde_exchange(uintptr_t *place,
                                                                      uintptr_t value)
{
    uintptr_t old;
    do
        old = SONDE_HAS_RIVALS ? SONDE_LOAD(*place, RELAXED) : *place;
    while (!sonde_swap_if(place, old, value));
    return old;
}

static inline __attribute__((always_inline)) uintptr_t sonde_add(uintptr_t *place, uintptr_t amount)
{
#if defined(__x86_64__) || defined(__i386__) || defined(__riscv_atomic)
    return __atomic_fetch_add(place, amount, __ATOMIC_SEQ_CST);
#else
    uintptr_t old;
    do
        old = SONDE_HAS_RIVALS ? SONDE_LOAD(*place, RELAXED) : *place;
    while (!sonde_swap_if(place, old, old + amount));
    return old;
#endif
}

/* Times that another CPU may read. With 32-bit words it may see one half updated. */
static inline __attribute__((always_inline)) uint64_t sonde_load_time(const uint64_t *place)
{
#if UINTPTR_MAX > UINT32_MAX
    return __atomic_load_n(place, __ATOMIC_RELAXED);
#else
    return *(const volatile uint64_t *)place;
#endif
}

static inline __attribute__((always_inline)) void sonde_store_time(uint64_t *place, uint64_t time)
{
#if UINTPTR_MAX > UINT32_MAX && SONDE_MAX_CPUS > 1
    __atomic_store_n(place, time, __ATOMIC_RELAXED);
#else
    *(volatile uint64_t *)place = time;
#endif
}

#endif
