/* Reading a stack that cannot be trusted, through what the port's peek gives. */
#ifndef SONDE_WINDOW_H
#define SONDE_WINDOW_H

#include "stack.h"

#if SONDE_WALK

#define SONDE_FRAME_OFFSET (SONDE_RECORD_BELOW_FP * SONDE_WORD)
#define SONDE_FRAME_SIZE (2 * SONDE_WORD)

/* The `size` bytes from the address that was peeked at can be read at their address plus `alias`.
 */
struct sonde_window {
    uintptr_t size, alias;
};

SONDE_INLINE struct sonde_window sonde_window_at(uintptr_t address, bool is_user)
{
    size_t size = 0;
    const void *bytes = sonde_port_peek(address, is_user, &size);
    struct sonde_window window = {bytes ? size : 0, (uintptr_t)bytes - address};
    return window;
}

SONDE_INLINE uintptr_t sonde_word_at(uintptr_t alias, uintptr_t address)
{
    return *(const uintptr_t *)(alias + address);
}

/* The register that leads to hints: the link register, or on x86 sp. 0 if a frame is set up. */
SONDE_INLINE uintptr_t sonde_hint_source(const struct sonde_registers *registers)
{
    return SONDE_HAS_LINK_REGISTER && registers->sp ? registers->link : registers->sp;
}

/* On x86 the return address lies under up to five saved registers, below the frame pointer. */
SONDE_INLINE bool sonde_may_have_hints(const struct sonde_registers *registers)
{
    return registers->sp && (SONDE_HAS_LINK_REGISTER || registers->sp != registers->fp);
}

/* hints.c. For the odd word that no window holds. */
SONDE_INTERNAL bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word);
/* Stores the hints that the registers lead to, one after the other, and returns their mask. */
SONDE_INTERNAL unsigned sonde_find_hints(const struct sonde_registers *registers, bool is_user,
                                         uintptr_t *hints);
/* Writes a part's hints, and their bit in the stack's `first` byte, if they differ from its last.
 */
SONDE_INTERNAL uint8_t *sonde_put_hints(uint8_t *out, struct sonde_writer *writer,
                                        const struct sonde_registers *registers, uint8_t *first,
                                        bool is_user);

#if SONDE_RECORD_BELOW_FP
/* The frame pointer with which a walk from an exact pc begins. */
SONDE_INTERNAL uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user);
#else
#define sonde_skip_leaf_frame(fp, is_user) (fp)
#endif

#endif
#endif
