/* Where the return address may be in a function that has set up no frame. The host decides. */
#include "stack.h"

#if SONDE_WALK

bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word)
{
    struct sonde_window window = sonde_window_at(address, is_user);
    if (address % SONDE_WORD || window.size < SONDE_WORD)
        return false;
    *word = sonde_word_at(window.alias, address);
    return true;
}

unsigned sonde_find_hints(uintptr_t source, uintptr_t fp, bool is_user, uintptr_t alias,
                          size_t readable, uintptr_t *hints)
{
    if (SONDE_HAS_LINK_REGISTER) {
        *hints = source;
        return source ? SONDE_HINT_LINK : 0;
    }

    size_t slots = sonde_count_slots(source, fp);
    struct sonde_code code = sonde_code_of(is_user);
    unsigned mask = 0;

    if (SONDE_RARELY(readable < slots * SONDE_WORD)) {
        for (size_t slot = 0; slot < slots; slot++)
            if (!sonde_peek_word(source + slot * SONDE_WORD, is_user, &hints[slot]))
                slots = slot;
        alias = (uintptr_t)hints - source;
    }
    while (slots--) {
        hints[slots] = sonde_hint_or_zero(sonde_word_at(alias, source + slots * SONDE_WORD), code);
        mask = 2 * mask + (hints[slots] != 0);
    }
    return mask;
}

uint8_t *sonde_put_hints(uint8_t *out, struct sonde_last_part *part, unsigned mask,
                         const uintptr_t *hints)
{
    bool has_changed = mask != part->hint_mask;
    uint8_t *end = out + 1;
    size_t slot = 0;

    for (unsigned left = sonde_hint_slots(mask | part->hint_mask), present = sonde_hint_slots(mask);
         left; left >>= 1, present >>= 1, slot++) {
        if (!(present & 1)) {
            part->hints[slot] = 0;
            continue;
        }
        has_changed |= hints[slot] != part->hints[slot];
        part->hints[slot] = hints[slot];
        part->hinted_slots = (uint8_t)(slot + 1);
        end = sonde_put_difference(end, hints[slot], part->pc);
    }
    part->hint_mask = *out = (uint8_t)mask;
    return has_changed ? end : out;
}

#if SONDE_RECORD_BELOW_FP
/* GCC's riscv leaves save the frame pointer alone, where the return address should be. */
uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user)
{
    const uintptr_t largest_frame = (uintptr_t)8 << 20;
    struct sonde_code code = sonde_code_of(is_user);
    uintptr_t word;

    bool is_fp = sonde_peek_word(fp - SONDE_WORD, is_user, &word) && word % SONDE_WORD == 0 &&
                 word - fp - 1 < largest_frame && word - code.start >= code.size;
    return is_fp ? word : fp;
}
#endif

#endif
