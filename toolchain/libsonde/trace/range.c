/* BTS names each branch that was taken. PT holds only what the code itself does not tell. */
#include "trace/range.h"

#include "trace_packets.h"

static uint64_t little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* Counts the instruction at the range's end, and moves the end past it. */
static bool pass_instruction(struct sonde_range *range, struct sonde_x86_instruction *instruction)
{
    *instruction = range->instruction_at(range->context, range->end);
    range->end += instruction->size;
    return instruction->size && ++range->instructions <= SONDE_MOST_RANGE_INSTRUCTIONS;
}

static uint64_t direct_target(const struct sonde_range *range,
                              struct sonde_x86_instruction instruction)
{
    return range->end + (uint64_t)(int64_t)instruction.distance;
}

static void take_branch(struct sonde_range *range, struct sonde_x86_instruction instruction,
                        uint64_t to)
{
    SONDE_APPEND(range->branches,
                 (struct sonde_branch){range->end - instruction.size, to, range->instructions,
                                       instruction.size, instruction.flow});
    range->end = to;
}

/* BTS */

static bool fall_through_to(struct sonde_range *range, uint64_t address)
{
    struct sonde_x86_instruction instruction;
    while (range->end != address)
        if (!pass_instruction(range, &instruction) || instruction.flow > SONDE_FLOW_CONDITIONAL)
            return false;
    return true;
}

static bool decode_bts(struct sonde_range *range, const uint8_t *bytes, size_t size)
{
    const size_t record_size = sizeof(struct sonde_bts_record), word = sizeof(uint64_t);
    if (size < 2 * record_size || size % record_size || little_endian(bytes, word))
        return false;
    range->start = range->end = little_endian(bytes + word, word);
    for (size_t at = record_size;; at += record_size) {
        uint64_t to = little_endian(bytes + at + word, word);
        struct sonde_x86_instruction instruction;
        if (!fall_through_to(range, little_endian(bytes + at, word)))
            return false;
        if (at + record_size == size)
            return to == 0;
        if (!pass_instruction(range, &instruction) || instruction.flow == SONDE_FLOW_NEXT ||
            (!instruction.is_indirect && to != direct_target(range, instruction)))
            return false;
        take_branch(range, instruction, to);
    }
}

/* PT */

struct packets {
    const uint8_t *next, *end;
    uint64_t address;  /* the last one read */
    unsigned outcomes; /* a TNT packet, and how many of its bits are left */
    unsigned outcome_count;
};

static bool take_fixed(struct packets *packets, unsigned value, size_t size)
{
    if ((size_t)(packets->end - packets->next) < size ||
        little_endian(packets->next, size) != value)
        return false;
    packets->next += size;
    return true;
}

static bool take_address(struct packets *packets, unsigned opcode)
{
    if (packets->outcome_count || packets->next == packets->end)
        return false;
    unsigned form = *packets->next >> SONDE_PT_FORM_SHIFT;
    size_t size = SONDE_PT_ADDRESS_SIZE(form);
    if (*packets->next != (opcode | form << SONDE_PT_FORM_SHIFT) || form < SONDE_PT_LOW_16 ||
        form > SONDE_PT_EXTENDED_48 || (size_t)(packets->end - packets->next) <= size)
        return false;
    uint64_t low = little_endian(packets->next + 1, size), high_bits = UINT64_MAX << 8 * size;
    uint64_t high = form == SONDE_PT_EXTENDED_48 ? 0 - (low >> 47) : packets->address;
    packets->address = (high & high_bits) | low;
    packets->next += 1 + size;
    return true;
}

static bool take_outcome(struct packets *packets, bool *is_taken)
{
    if (!packets->outcome_count) {
        if (packets->next == packets->end || *packets->next % 2 || *packets->next < 4)
            return false;
        packets->outcomes = *packets->next++ >> 1;
        while (packets->outcomes >> (packets->outcome_count + 1))
            packets->outcome_count++;
    }
    *is_taken = packets->outcomes >> --packets->outcome_count & 1;
    return true;
}

static bool take_opening(struct packets *packets)
{
    for (int i = 0; i < SONDE_PT_PSB_REPEATS; i++)
        if (!take_fixed(packets, SONDE_PT_PSB, 2))
            return false;
    return take_fixed(packets, SONDE_PT_PSBEND, 2) &&
           take_fixed(packets, SONDE_PT_MODE_64_BIT, 2) && take_address(packets, SONDE_PT_TIP_PGE);
}

static bool closes_at(struct packets packets, uint64_t address)
{
    return take_address(&packets, SONDE_PT_FUP) && packets.address == address &&
           take_fixed(&packets, SONDE_PT_TIP_PGD, 1) && packets.next == packets.end;
}

static bool decode_pt(struct sonde_range *range, const uint8_t *bytes, size_t size)
{
    struct packets packets = {.next = bytes, .end = bytes + size};
    if (!take_opening(&packets))
        return false;
    range->start = range->end = packets.address;
    while (!closes_at(packets, range->end)) {
        struct sonde_x86_instruction instruction;
        if (!pass_instruction(range, &instruction))
            return false;
        bool is_taken = instruction.flow != SONDE_FLOW_NEXT;
        if ((instruction.flow == SONDE_FLOW_CONDITIONAL && !take_outcome(&packets, &is_taken)) ||
            (instruction.is_indirect && !take_address(&packets, SONDE_PT_TIP)))
            return false;
        if (is_taken)
            take_branch(range, instruction,
                        instruction.is_indirect ? packets.address
                                                : direct_target(range, instruction));
    }
    return true;
}

bool sonde_decode_range(struct sonde_range *range, const char *format, const uint8_t *bytes,
                        size_t size)
{
    range->branches.count = range->instructions = 0;
    if (strcmp(format, "bts") == 0)
        return decode_bts(range, bytes, size);
    return strcmp(format, "pt") == 0 && decode_pt(range, bytes, size);
}
