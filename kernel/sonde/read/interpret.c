/* Takes apart what records carry in packed form: stack parts and providers' definitions. */
#include "support.h"

static bool sonde_is_interrupt_marker(uint64_t word, unsigned word_size)
{
    return (~word & sonde_word_mask(word_size)) < SONDE_INTERRUPT_MARKERS;
}

/* Gives the run the callers from `inside` outwards, up to the next marker. */
static void sonde_take_callers(const struct sonde_raw_part *part, uint32_t inside,
                               unsigned word_size, struct sonde_raw_run *run)
{
    run->outside = inside;
    while (run->outside > 0 &&
           !sonde_is_interrupt_marker(part->callers[run->outside - 1], word_size))
        run->outside--;
    run->caller_count = inside - run->outside;
    run->callers = run->caller_count > 0 ? part->callers + run->outside : NULL;
}

void sonde_first_run(const struct sonde_record *record, unsigned which, unsigned word_size,
                     struct sonde_raw_run *run)
{
    const struct sonde_raw_part *part = record->parts[which];
    run->pc = part->pc;
    run->hint_mask = part->hint_mask;
    sonde_copy(run->hints, part->hints, sizeof run->hints);
    if (which == SONDE_KERNEL_PART) {
        sonde_take_callers(part, part->caller_count, word_size, run);
    } else {
        run->callers = part->callers;
        run->caller_count = part->caller_count;
        run->outside = 0;
    }
}

bool sonde_next_run(const struct sonde_raw_part *part, unsigned word_size,
                    struct sonde_raw_run *run)
{
    uint32_t at = run->outside;
    if (at < 2)
        return false;
    unsigned mask = ~part->callers[--at] & (SONDE_INTERRUPT_MARKERS - 1);
    run->pc = part->callers[--at];
    run->hint_mask = 0;
    for (uint64_t *hint = run->hints; mask != 0 && at > 0; mask &= mask - 1) {
        run->hint_mask |= mask & -mask;
        *hint++ = part->callers[--at];
    }
    sonde_take_callers(part, at, word_size, run);
    return true;
}

static size_t sonde_word_length(struct sonde_slice text)
{
    size_t length = 0;
    while (length < text.size && text.bytes[length] != ' ')
        length++;
    return length;
}

/* What is left always starts with the space after a word, which tells it from the head. */
char sonde_next_provided(struct sonde_slice *definition, struct sonde_slice *name)
{
    sonde_slice_take(definition, sonde_word_length(*definition));
    while (definition->size > 0 && definition->bytes[0] == ' ')
        sonde_slice_take(definition, 1);
    struct sonde_slice word = sonde_slice_take(definition, sonde_word_length(*definition));
    name->bytes = word.bytes;
    name->size = word.size;
    if (word.size < 2 || word.bytes[word.size - 2] != ':')
        return word.size > 0 ? 'u' : 0;
    name->size -= 2;
    return (char)word.bytes[word.size - 1];
}
