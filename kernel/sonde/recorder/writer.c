/* A writer's rare steps: moving to a new chunk, and counting what it could not store. */
#include "visit.h"

static void sonde_forget_last_values(struct sonde_writer *writer)
{
    if (!SONDE_SAMPLES_ONLY) {
        writer->thread = writer->ticket = 0;
        sonde_clear(writer->addresses, sizeof writer->addresses);
    }
#if SONDE_WALK
    for (struct sonde_last_part *part = writer->parts; part < writer->parts + SONDE_LAST_PARTS;
         part++) {
        part->pc = 0;
        part->callers = part->end;
        part->count = part->stay = 0;
        part->has_repeated = false;
        part->span = SIZE_MAX;
        sonde_clear(part->hints, sizeof part->hints);
        part->ending = part->hint_mask = 0;
    }
#endif
}

/* The record of `type` that is being written has been counted, but belongs to the new chunk. */
static uint8_t *sonde_put_tally(uint8_t *out, const struct sonde_ledger_chunk *ledger,
                                unsigned type, uint64_t now)
{
    const struct sonde_ledger_times *times = &ledger->times;
    unsigned types = SONDE_LEDGER_TYPES;
    while (types && ledger->counts[types - 1] == (types - 1 == type))
        types--;

    *out++ = SONDE_RECORD_TALLY;
    *out++ = (uint8_t)(2 + types);
    *out++ = 0;
    out = sonde_put_varint(out, now - times->last_event);
    out = sonde_put_varint(out, times->first_drop ? now - times->first_drop + 1 : 0);
    for (unsigned i = 0; i < types; i++)
        out = sonde_put_varint(out, ledger->counts[i] - (i == type));
    return out;
}

static struct sonde_slot *sonde_find_slot(struct sonde_writer *writer)
{
    struct sonde_recording *recording = writer->recording;
    bool is_for_state = !SONDE_SAMPLES_ONLY && writer->ledger.header.lane == SONDE_LANE_STATE;

    /* A full buffer is searched again only when a reader has made room. */
    uintptr_t freed = SONDE_SAMPLES_ONLY ? 1 : SONDE_LOAD(recording->freed, ACQUIRE) + 1;
    if (writer->starved_at == freed && recording->options.mode != SONDE_RING)
        return NULL;
    struct sonde_slot *slot = sonde_take_slot(recording, is_for_state);
    if (!slot) {
        writer->starved_at = freed;
#if !SONDE_SAMPLES_ONLY
        if (is_for_state)
            SONDE_STORE(recording->lost_state, 1, RELAXED);
#endif
    }
    return slot;
}

static void sonde_open_chunk(struct sonde_writer *writer, struct sonde_slot *slot, unsigned type,
                             uint64_t now)
{
    struct sonde_ledger_chunk *ledger = &writer->ledger;

    sonde_begin_chunk(&slot->header, writer->recording, SONDE_CHUNK_RECORDS, ledger->header.cpu,
                      ledger->header.lane, writer->sequence++, now);
    sonde_forget_last_values(writer);
    writer->payload = (uint8_t *)(slot + 1);
    uint8_t *end = sonde_put_tally(writer->payload, ledger, type, now);
    /* The limit first: a reader that has seen `open` may then take the limit away. */
    SONDE_STORE(writer->limit, (uintptr_t)slot + writer->recording->slot_size, RELAXED);
    SONDE_STORE(writer->open, (uintptr_t)slot, RELEASE);
    sonde_publish(writer, end);
    sonde_store_time(&ledger->times.first_drop, 0);
}

bool sonde_next_chunk(struct sonde_writer *writer, unsigned type, uint64_t now, bool may_fit)
{
    struct sonde_ledger_times *times = &writer->ledger.times;

    SONDE_STORE(writer->limit, 0, RELAXED);
    sonde_seal_open_chunk(writer);
    struct sonde_slot *slot = may_fit ? sonde_find_slot(writer) : NULL;
    if (slot) {
        sonde_open_chunk(writer, slot, type, now);
    } else {
        if (!times->first_drop)
            sonde_store_time(&times->first_drop, now | !now);
        if (SONDE_SYSCALLS && type < SONDE_EVENT_TYPES)
            SONDE_STORE(writer->dropped, writer->dropped + 1, RELAXED);
    }
    sonde_store_time(&times->last_event, now);
    return slot != NULL;
}

void sonde_refuse(struct sonde_station *station, unsigned type)
{
    struct sonde_ledger_chunk *ledger = &station->writers[0].recording->refused;
    sonde_increment(&ledger->counts[type]);
    sonde_store_time(&ledger->times.last_event, sonde_now());
}
