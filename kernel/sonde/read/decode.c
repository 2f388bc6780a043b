/* Decodes records and their stacks. */
#include "decode.h"

#define SONDE_PART_BITS ((1u << SONDE_USER_PART_SHIFT) - 1)

bool sonde_take_varint(struct sonde_slice *from, uint64_t *value)
{
    /* It multiplies, because a 32-bit CPU may need libgcc for a variable shift. */
    uint64_t sum = 0, scale = 1;
    for (size_t i = 0; i < from->size; i++, scale <<= 7) {
        sum += (from->bytes[i] & 0x7f) * scale;
        if (from->bytes[i] < 0x80) {
            from->bytes += i + 1;
            from->size -= i + 1;
            *value = sum;
            return true;
        }
    }
    *value = 0;
    return false;
}

static void sonde_decode_fail(struct sonde_decoder *decoder)
{
    decoder->at = decoder->end;
    decoder->is_malformed = true;
}

static uint8_t sonde_decode_byte(struct sonde_decoder *decoder)
{
    if (decoder->at != decoder->end)
        return *decoder->at++;
    sonde_decode_fail(decoder);
    return 0;
}

static uint64_t sonde_decode_long_number(struct sonde_decoder *decoder)
{
    struct sonde_slice rest = {decoder->at, (size_t)(decoder->end - decoder->at)};
    uint64_t value;
    if (sonde_take_varint(&rest, &value))
        decoder->at = rest.bytes;
    else
        sonde_decode_fail(decoder);
    return value;
}

static inline uint64_t sonde_decode_number(struct sonde_decoder *decoder)
{
    if (decoder->at != decoder->end && *decoder->at < 0x80)
        return *decoder->at++;
    return sonde_decode_long_number(decoder);
}

static inline uint64_t sonde_decode_address(struct sonde_decoder *decoder, uint64_t base)
{
    return (base + sonde_unzigzag(sonde_decode_number(decoder))) & decoder->word_mask;
}

static void sonde_skip_numbers(struct sonde_decoder *decoder, unsigned count)
{
    const uintptr_t low_bits = ~(uintptr_t)0 / 0xff;
    const uint8_t *at = decoder->at;
    /* A word at a time: the product's top byte counts those in it that end a number. */
    for (; (size_t)(decoder->end - at) >= sizeof low_bits; at += sizeof low_bits) {
        uintptr_t ends = ~((const struct sonde_loose_word *)at)->value >> 7 & low_bits;
        unsigned ended = (unsigned)(ends * low_bits >> (8 * sizeof low_bits - 8));
        if (ended >= count)
            break;
        count -= ended;
    }
    while (count > 0 && at != decoder->end)
        count -= *at++ < 0x80;
    decoder->at = at;
    if (count > 0)
        sonde_decode_fail(decoder);
}

static struct sonde_slice sonde_decode_bytes(struct sonde_decoder *decoder, uint64_t size)
{
    if (size > (size_t)(decoder->end - decoder->at)) {
        sonde_decode_fail(decoder);
        size = 0;
    }
    decoder->at += size;
    return sonde_slice_of(decoder->at - size, (size_t)size);
}

static void sonde_decode_hints(struct sonde_decoder *decoder, struct sonde_raw_part *part)
{
    part->hint_mask = sonde_decode_byte(decoder) & (2 * SONDE_HINT_LINK - 1);
    uint64_t *hint = part->hints;
    for (unsigned mask = part->hint_mask; mask != 0; mask &= mask - 1)
        *hint++ = sonde_decode_address(decoder, part->pc);
}

/* Most of a recording's numbers pass through here. They take one byte or two, and since which
 * cannot be predicted, there is no branch on it. */
static void sonde_decode_new_callers(struct sonde_decoder *decoder, struct sonde_raw_part *part,
                                     size_t kept)
{
    const uint8_t *at = decoder->at;
    uint64_t *out = part->callers + kept, *end = part->callers + part->caller_count;
    uint64_t caller = kept > 0 ? out[-1] : part->pc, mask = decoder->word_mask;
    while (out != end) {
        /* So many short numbers cannot pass the end, so the inner loop need not look for it. */
        size_t fit = (size_t)(decoder->end - at) / 2;
        for (const uint64_t *stop = fit < (size_t)(end - out) ? out + fit : end; out != stop;) {
            uint64_t first = at[0], has_second = first >> 7, second = at[1] & (0 - has_second);
            if (second >= 0x80)
                break;
            at += 1 + has_second;
            caller += sonde_unzigzag((first & 0x7f) | second << 7);
            *out++ = caller & mask;
        }
        if (out != end) {
            decoder->at = at;
            caller += sonde_unzigzag(sonde_decode_long_number(decoder));
            *out++ = caller & mask;
            at = decoder->at;
        }
    }
    decoder->at = at;
}

static void sonde_decode_callers(struct sonde_decoder *decoder, unsigned which)
{
    struct sonde_raw_part *part = &decoder->walked[which];
    uint64_t kept = sonde_decode_number(decoder), change = sonde_decode_number(decoder);
    uint64_t count = kept + (change >> SONDE_WALK_FLAG_BITS);
    if (kept > part->caller_count || count > SONDE_MAX_DEPTH) {
        sonde_decode_fail(decoder);
        return;
    }
    part->end = change & (SONDE_WALK_CUT | SONDE_WALK_BAD_POINTER);
    part->caller_count = (uint32_t)count;
    struct sonde_vector *room = &decoder->callers[which];
    if (!decoder->wants_callers) {
        sonde_skip_numbers(decoder, (unsigned)(count - kept));
    } else if (sonde_vector_reserve(decoder->heap, room, (size_t)count * sizeof(uint64_t))) {
        part->callers = (uint64_t *)room->items;
        sonde_decode_new_callers(decoder, part, (size_t)kept);
    } else {
        sonde_decode_fail(decoder);
    }
}

static void sonde_decode_copy(struct sonde_decoder *decoder, struct sonde_raw_part *part)
{
    part->is_copied = true;
    part->pc = sonde_decode_number(decoder);
    part->register_mask = sonde_decode_number(decoder);
    const uint8_t *registers = decoder->at;
    for (uint64_t mask = part->register_mask; mask != 0; mask &= mask - 1)
        sonde_skip_numbers(decoder, 1);
    part->registers = sonde_slice_of(registers, (size_t)(decoder->at - registers));
    uint64_t size = sonde_decode_number(decoder);
    part->end = size & 1 ? SONDE_WALK_CUT : 0;
    part->copy = sonde_decode_bytes(decoder, size >> 1);
}

static const struct sonde_raw_part *sonde_decode_part(struct sonde_decoder *decoder, unsigned which,
                                                      unsigned bits)
{
    if (bits == SONDE_PART_COPIED) {
        sonde_decode_copy(decoder, &decoder->copied[which]);
        return &decoder->copied[which];
    }
    if (bits == SONDE_PART_ALONE) {
        decoder->alone[which].pc = sonde_decode_address(decoder, decoder->alone[which].pc);
        decoder->alone[which].end = SONDE_WALK_CUT;
        return &decoder->alone[which];
    }
    struct sonde_raw_part *part = &decoder->walked[which];
    if (!(bits & SONDE_PART_WALKED))
        sonde_decode_fail(decoder);
    if (bits & SONDE_PART_PC)
        part->pc = sonde_decode_address(decoder, part->pc);
    if (bits & SONDE_PART_HINTS)
        sonde_decode_hints(decoder, part);
    if (bits & SONDE_PART_CALLERS)
        sonde_decode_callers(decoder, which);
    return part;
}

static void sonde_add_difference(struct sonde_decoder *decoder, unsigned which)
{
    uint64_t *last = &decoder->last_addresses[which];
    *last = (*last + sonde_unzigzag(sonde_decoded(decoder, 0))) & decoder->word_mask;
    decoder->fields[0] = *last;
    decoder->field_count += decoder->field_count == 0;
}

static void sonde_update_running_state(struct sonde_decoder *decoder)
{
    uint32_t type = decoder->type;
    if (type == SONDE_MALLOC || type == SONDE_FREE) {
        sonde_add_difference(decoder, SONDE_LAST_HEAP);
    } else if (type == SONDE_KMALLOC || type == SONDE_KFREE) {
        sonde_add_difference(decoder, SONDE_LAST_KERNEL_HEAP);
    } else if (type == SONDE_PAGE_FAULT) {
        sonde_add_difference(decoder, SONDE_LAST_FAULT);
    } else if (type == SONDE_RECORD_THREAD ||
               (type == SONDE_CONTEXT_SWITCH &&
                sonde_decoded(decoder, SONDE_AT_REASON) & SONDE_SWITCH_FOLLOWED)) {
        decoder->next_pid = sonde_decoded(decoder, SONDE_AT_NEXT_PID);
        decoder->next_tid = sonde_decoded(decoder, SONDE_AT_NEXT_TID);
    }
}

bool sonde_decoder_next(struct sonde_decoder *decoder)
{
    if (decoder->at == decoder->end)
        return false;
    unsigned tag = *decoder->at++, count = sonde_decode_byte(decoder);
    decoder->type = tag & SONDE_TAG_TYPE;
    decoder->time += sonde_decode_number(decoder);
    decoder->pid = decoder->next_pid;
    decoder->tid = decoder->next_tid;
    decoder->field_count = count < SONDE_DECODED_FIELDS ? count : SONDE_DECODED_FIELDS;
    for (unsigned i = 0; i < decoder->field_count; i++)
        decoder->fields[i] = sonde_decode_number(decoder);
    if (count > SONDE_DECODED_FIELDS)
        sonde_skip_numbers(decoder, count - SONDE_DECODED_FIELDS);
    decoder->bytes =
        sonde_decode_bytes(decoder, tag & SONDE_TAG_BYTES ? sonde_decode_number(decoder) : 0);

    unsigned stack = tag & SONDE_TAG_STACK ? sonde_decode_byte(decoder) : 0;
    for (unsigned which = 0; which < SONDE_PARTS; which++, stack >>= SONDE_USER_PART_SHIFT) {
        unsigned bits = stack & SONDE_PART_BITS;
        decoder->parts[which] = bits ? sonde_decode_part(decoder, which, bits) : NULL;
    }
    if (decoder->type != SONDE_SAMPLE)
        sonde_update_running_state(decoder);
    return !decoder->is_malformed;
}

void sonde_decoder_begin(struct sonde_decoder *decoder, struct sonde_slice payload,
                         uint64_t base_time)
{
    decoder->at = payload.bytes;
    decoder->end = payload.size > 0 ? payload.bytes + payload.size : payload.bytes;
    decoder->is_malformed = false;
    decoder->time = base_time;
    decoder->next_pid = decoder->next_tid = 0;
    sonde_clear(decoder->last_addresses, sizeof decoder->last_addresses);
    sonde_clear(decoder->walked, sizeof decoder->walked);
    sonde_clear(decoder->alone, sizeof decoder->alone);
}

void sonde_decoder_free(struct sonde_decoder *decoder)
{
    for (unsigned which = 0; which < SONDE_PARTS; which++)
        sonde_vector_free(decoder->heap, &decoder->callers[which]);
}
