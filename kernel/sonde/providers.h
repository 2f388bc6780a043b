/* Providers: typed events that a kernel or a program declares. See meta/docs/guest/providers.md. */
#ifndef SONDE_PROVIDERS_H
#define SONDE_PROVIDERS_H

#include "calls.h"
#include "recorder.h"
#include "selection.h"

#if SONDE_PROVIDERS

SONDE_BEGIN_C

/* What the core makes of a definition. */
struct sonde_event_definition {
    uintptr_t recordings; /* a bit for each that is on and selects it */
    uint32_t index;       /* of the definition, as a string */
    char types[SONDE_MAX_EVENT_FIELDS + 1];
};

/* An event of a kernel's provider, for SONDE_EMIT(). It starts as zeros, and must stay. */
struct sonde_kernel_event {
    struct sonde_event_definition event;
    const char *definition;
    struct sonde_string string;
    struct sonde_kernel_event *next;
};

/* Control. The definition is "Provider/Event:HEX_KEYWORDS:LEVEL name:type…", and must stay. */
int sonde_add_event(struct sonde_kernel_event *event, const char *definition);

/* Control. Replaces what a recording selects, and adds the provider bit to its mask. */
int sonde_select_providers(struct sonde_recording *recording,
                           const struct sonde_selection *selection);

/* A value for each field. That of a text is its address. The stack starts at the caller. */
void sonde_record_event(const struct sonde_event_definition *event, const uint64_t *values,
                        size_t count);

static inline __attribute__((always_inline)) bool
sonde_event_is_on(const struct sonde_event_definition *event)
{
    bool is_on;
#ifdef __x86_64__
    __asm__ volatile("cmpq $0, %1" : "=@ccnz"(is_on) : "m"(event->recordings));
#elif !SONDE_HAS_ATOMICS
    is_on = *(const volatile uintptr_t *)&event->recordings;
#else
    is_on = __atomic_load_n(&event->recordings, __ATOMIC_RELAXED);
#endif
    return __builtin_expect(is_on, 0);
}

/* A hook for a struct sonde_kernel_event. The values are not evaluated while it is off. */
#define SONDE_EMIT(kernel_event, ...)                                   \
    do {                                                                \
        if (sonde_event_is_on(&(kernel_event).event)) {                 \
            const uint64_t sonde_values[] = {__VA_ARGS__};              \
            sonde_record_event(&(kernel_event).event, sonde_values,     \
                               sizeof sonde_values / sizeof(uint64_t)); \
        }                                                               \
    } while (0)

#if SONDE_SYSCALLS
/*
 * What a kernel keeps in each process's memory, at the address that the auxiliary vector gives for
 * SONDE_AT_BULLETIN, so that the program makes no syscall for an event that is off.
 */
#define SONDE_AT_BULLETIN 0x534f

struct sonde_bulletin {
    uint32_t mask;    /* of its recordings together */
    uint32_t edition; /* changes after the rest has, and when the process changes its user */
    /* The program's clock: a time in a recording is its ticks in nanoseconds, plus the offset. */
    uint64_t ticks_per_second;
    int64_t offset_ns;
    struct sonde_selection selection; /* at least what its recordings select */
};

/* Control. Fills in the mask and the selection. */
void sonde_fill_bulletin(const struct sonde_process *process, struct sonde_bulletin *bulletin);
#endif

SONDE_END_C

#endif
#endif
