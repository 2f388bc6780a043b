/* Decodes a range of BTS, which names each branch that was taken, or of PT, which holds only what
 * the code itself does not tell. */
#include "trace/range.h"

#include "base/bytes.h"
#include "format/trace_packets.h"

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

static struct sonde_bts_record take_record(struct sonde_bytes *bytes)
{
    struct sonde_bts_record record;
    record.from = sonde_bytes_integer(bytes, sizeof record.from);
    record.to = sonde_bytes_integer(bytes, sizeof record.to);
    record.flags = sonde_bytes_integer(bytes, sizeof record.flags);
    return record;
}

static bool decode_bts(struct sonde_range *range, struct sonde_bytes bytes)
{
    struct sonde_bts_record record = take_record(&bytes);
    if (record.from)
        return false;
    range->start = range->end = record.to;
    for (;;) {
        struct sonde_x86_instruction instruction;
        record = take_record(&bytes);
        uint64_t to = record.to;
        if (bytes.failed || !fall_through_to(range, record.from))
            return false;
        if (!sonde_bytes_left(&bytes))
            return to == 0;
        if (!pass_instruction(range, &instruction) || instruction.flow == SONDE_FLOW_NEXT ||
            (!instruction.is_indirect && to != direct_target(range, instruction)))
            return false;
        take_branch(range, instruction, to);
    }
}

/* PT */

struct packets {
    struct sonde_bytes bytes;
    uint64_t address;  /* the last one read */
    unsigned outcomes; /* a TNT packet, and how many of its bits are left */
    unsigned outcome_count;
};

static bool take_fixed(struct packets *packets, unsigned value, size_t size)
{
    return sonde_bytes_integer(&packets->bytes, size) == value && !packets->bytes.failed;
}

static bool take_address(struct packets *packets, unsigned opcode)
{
    unsigned header = sonde_bytes_integer(&packets->bytes, 1), form = header >> SONDE_PT_FORM_SHIFT;
    if (packets->outcome_count || header != (opcode | form << SONDE_PT_FORM_SHIFT) ||
        form < SONDE_PT_LOW_16 || form > SONDE_PT_EXTENDED_48)
        return false;
    size_t size = SONDE_PT_ADDRESS_SIZE(form);
    uint64_t low = sonde_bytes_integer(&packets->bytes, size), high_bits = UINT64_MAX << 8 * size;
    uint64_t high = form == SONDE_PT_EXTENDED_48 ? 0 - (low >> 47) : packets->address;
    packets->address = (high & high_bits) | low;
    return !packets->bytes.failed;
}

/* A short TNT packet is a 1, one to six outcomes, and a 0. */
static bool take_outcome(struct packets *packets, bool *is_taken)
{
    if (!packets->outcome_count) {
        unsigned packet = sonde_bytes_integer(&packets->bytes, 1);
        if (packet % 2 || packet < 4)
            return false;
        packets->outcomes = packet >> 1;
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
           take_fixed(&packets, SONDE_PT_TIP_PGD, 1) && !sonde_bytes_left(&packets.bytes);
}

static bool decode_pt(struct sonde_range *range, struct sonde_bytes bytes)
{
    struct packets packets = {.bytes = bytes};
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
        return decode_bts(range, sonde_bytes_of(bytes, size));
    return strcmp(format, "pt") == 0 && decode_pt(range, sonde_bytes_of(bytes, size));
}
