/* Writes Branch Trace Store records and Processor Trace packets, as in Intel's manual. */
#include "encoders.h"

#include "format.h"
#include "format/trace_packets.h"

static void put(struct range *range, uint64_t value, size_t size)
{
    for (; size; size--, value >>= 8)
        range->bytes[range->size++] = (uint8_t)value;
}

/* A branch from 0 begins a trace and one to 0 ends it, as perf reads them. */
static void put_record(struct range *range, uintptr_t from, uintptr_t to)
{
    const struct sonde_bts_record record = {from, to, 0};
    memcpy(range->bytes + range->size, &record, sizeof record);
    range->size += sizeof record;
}

static void bts_begin(struct range *range, uintptr_t pc)
{
    put_record(range, 0, pc);
}

static void bts_branch(struct range *range, enum branch_kind kind, uintptr_t from, uintptr_t to)
{
    if (to || kind != CONDITIONAL)
        put_record(range, from, to);
}

static void bts_end(struct range *range, uintptr_t pc)
{
    put_record(range, pc, 0);
}

static void put_outcomes(struct range *range)
{
    if (range->outcomes > 1)
        put(range, range->outcomes << 1, 1);
    range->outcomes = 1;
}

static void put_address(struct range *range, unsigned opcode, uintptr_t address)
{
    uintptr_t difference = address ^ range->last_address;
    unsigned form = difference >> 32   ? SONDE_PT_EXTENDED_48
                    : difference >> 16 ? SONDE_PT_LOW_32
                                       : SONDE_PT_LOW_16;
    put_outcomes(range);
    put(range, opcode | form << SONDE_PT_FORM_SHIFT, 1);
    put(range, address, SONDE_PT_ADDRESS_SIZE(form));
    range->last_address = address;
}

static void pt_begin(struct range *range, uintptr_t pc)
{
    range->last_address = 0;
    range->outcomes = 1;
    for (int i = 0; i < SONDE_PT_PSB_REPEATS; i++)
        put(range, SONDE_PT_PSB, 2);
    put(range, SONDE_PT_PSBEND, 2);
    put(range, SONDE_PT_MODE_64_BIT, 2);
    put_address(range, SONDE_PT_TIP_PGE, pc);
}

/* Returns are not compressed, since their calls may lie in another range. */
static void pt_branch(struct range *range, enum branch_kind kind, uintptr_t from, uintptr_t to)
{
    (void)from;
    if (kind == INDIRECT)
        put_address(range, SONDE_PT_TIP, to);
    if (kind == CONDITIONAL)
        range->outcomes = range->outcomes << 1 | (to != 0);
    if (range->outcomes >> SONDE_PT_MOST_OUTCOMES)
        put_outcomes(range);
}

static void pt_end(struct range *range, uintptr_t pc)
{
    put_address(range, SONDE_PT_FUP, pc);
    put(range, SONDE_PT_TIP_PGD, 1);
}

const struct encoder encoders[] = {
    [SONDE_TRACE_BTS] = {bts_begin, bts_branch, bts_end},
    [SONDE_TRACE_PT] = {pt_begin, pt_branch, pt_end},
};
