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
