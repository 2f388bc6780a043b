/* Where the return address may be in a function that has set up no frame. The host decides. */
#include "window.h"

#if SONDE_WALK

struct sonde_code {
    uintptr_t start, size; /* a size of 0: not known */
};

SONDE_INLINE struct sonde_code sonde_code_of(bool is_user)
{
    const uintptr_t *start = &sonde_core.code_start, *size = &sonde_core.code_size;
#if SONDE_PROCESSES
    if (is_user) {
        const struct sonde_process *process = sonde_port_current_task()->process;
        start = &process->code_start;
        size = &process->code_size;
    }
#endif
    (void)is_user;
    struct sonde_code code = {SONDE_LOAD(*start, RELAXED), SONDE_LOAD(*size, RELAXED)};
    return code;
}

bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word)
{
    struct sonde_window window = sonde_window_at(address, is_user);
    if (address % SONDE_WORD || window.size < SONDE_WORD)
        return false;
    *word = sonde_word_at(window.alias, address);
    return true;
}

unsigned sonde_find_hints(const struct sonde_registers *registers, bool is_user, uintptr_t *hints)
{
    uintptr_t source = sonde_hint_source(registers);

    if (SONDE_HAS_LINK_REGISTER) {
        *hints = source;
        return source ? SONDE_HINT_LINK : 0;
    }
    if (!source || source % SONDE_WORD)
        return 0;

    size_t slots = (registers->fp - source) / SONDE_WORD;
    unsigned end = 1u << (slots < SONDE_HINT_SLOTS ? slots : (size_t)SONDE_HINT_SLOTS);
    unsigned mask = 0;
    for (unsigned bit = 1; bit != end;) {
        struct sonde_window window = sonde_window_at(source, is_user);
        struct sonde_code code = sonde_code_of(is_user);
        uintptr_t stop = source + window.size / SONDE_WORD * SONDE_WORD;
        if (stop == source)
            break;
        /* Where the code is not known, any word could be in it. */
        do {
            uintptr_t word = sonde_word_at(window.alias, source);
            if (word - code.start <= code.size - 1 && word) {
                *hints++ = word;
                mask |= bit;
            }
        } while ((bit <<= 1) != end && (source += SONDE_WORD) != stop);
    }
    return mask;
}

SONDE_FLAT uint8_t *sonde_put_hints(uint8_t *out, struct sonde_writer *writer,
                                    const struct sonde_registers *registers, uint8_t *first,
                                    bool is_user)
{
    struct sonde_last_part *part = &writer->parts[SONDE_PROCESSES && is_user];
    uintptr_t *hints = (uintptr_t *)writer->spare_frames, *last = part->hints;
    unsigned mask = sonde_find_hints(registers, is_user, hints);
    uintptr_t changes = mask ^ part->hint_mask;
    uint8_t *end = out + 1;

    part->hint_mask = *out = (uint8_t)mask;
    for (; mask; mask &= mask - 1, hints++) {
        changes |= *hints ^ *last;
        *last++ = *hints;
        end = sonde_put_difference(end, *hints, part->pc);
    }
    if (!changes)
        return out;
    *first |= is_user ? SONDE_PART_HINTS << SONDE_USER_PART_SHIFT : SONDE_PART_HINTS;
    return end;
}

#if SONDE_RECORD_BELOW_FP
/* GCC's riscv leaves save the frame pointer alone, where the return address should be. */
uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user)
{
    const uintptr_t largest_frame = (uintptr_t)8 << 20;
    uintptr_t word;

    if (!sonde_peek_word(fp - SONDE_WORD, is_user, &word))
        return fp;
    struct sonde_code code = sonde_code_of(is_user);
    bool is_fp =
        word % SONDE_WORD == 0 && word - fp - 1 < largest_frame && word - code.start >= code.size;
    return is_fp ? word : fp;
}
#endif

#endif
