/* What the kernel's providers and those of programs share. */
#ifndef SONDE_PROVIDED_H
#define SONDE_PROVIDED_H

#include "../syscalls/internal.h"

#if SONDE_PROVIDERS

/* How much of the next text fits in an event that has `used` bytes of text so far. */
static inline size_t sonde_fit_text(size_t size, size_t used)
{
    return size < SONDE_MAX_EVENT_TEXT - used ? size : SONDE_MAX_EVENT_TEXT - used;
}

/* providers.c. Gives a letter for each field, and the selection bits. False if it is malformed. */
SONDE_INTERNAL bool sonde_read_definition(const char *definition, char *types,
                                          uintptr_t *recordings);
/*
 * Writes the event and leaves the hook. The value of a text is its address. hook->text_sizes has
 * the size of each, or more than SONDE_MAX_EVENT_TEXT; what does not fit is never read.
 */
SONDE_INTERNAL void sonde_write_event(struct sonde_hook *hook,
                                      const struct sonde_event_definition *event,
                                      const uint64_t *values, size_t count,
                                      const struct sonde_registers *registers);

/* program_events.c */
#if SONDE_SYSCALLS
SONDE_INTERNAL void sonde_forget_program_events(void);
#endif

#endif
#endif
