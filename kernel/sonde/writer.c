/* A writer's rare steps: moving to a new chunk, and counting what it could not store. */
#include "append.h"

static void sonde_forget_last_values(struct sonde_writer *writer)
{
    writer->thread = 0;
    writer->addresses[0] = writer->addresses[1] = writer->addresses[2] = 0;
#if SONDE_WALK
    for (struct sonde_last_part *part = writer->parts; part < writer->parts + SONDE_LAST_PARTS;
         part++) {
        part->pc = 0;
        part->callers = part->end;
        part->room_range = 0;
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
    uintptr_t freed = SONDE_LOAD(recording->freed, ACQUIRE) + 1;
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
    uint8_t *end = sonde_put_tally((uint8_t *)(slot + 1), ledger, type, now);
    /* The limit first: a reader that has seen `open` may then take the limit away. */
    SONDE_STORE(writer->limit, (uintptr_t)slot + writer->recording->slot_size, RELAXED);
    SONDE_STORE(writer->open, (uintptr_t)slot, RELEASE);
    sonde_publish(writer, end);
    sonde_store_time(&ledger->times.first_drop, 0);
    sonde_store_time(&ledger->times.last_event, now);
}

bool sonde_append_counted(struct sonde_writer *writer, const struct sonde_entry *entry,
                          const struct sonde_task *task, uint64_t thread, uint64_t now)
{
    struct sonde_ledger_times *times = &writer->ledger.times;

    /* The chunk that is open, then a new one, and a third if a reader flushed that meanwhile. */
    for (unsigned tries = 0; !sonde_try_append(writer, entry, task, thread, now); tries++) {
        bool was_flushed = !SONDE_LOAD(writer->limit, RELAXED);
        struct sonde_slot *slot = NULL;

        SONDE_STORE(writer->limit, 0, RELAXED);
        sonde_seal_open_chunk(writer);
        if ((tries == 0 || (tries == 1 && was_flushed)) &&
            sonde_room_for(entry) <= sonde_record_room(writer->recording->slot_size))
            slot = sonde_find_slot(writer);
        if (!slot) {
            if (!times->first_drop)
                sonde_store_time(&times->first_drop, now | !now);
            sonde_store_time(&times->last_event, now);
            if (SONDE_SYSCALLS && entry->type < SONDE_EVENT_TYPES)
                SONDE_STORE(writer->dropped, writer->dropped + 1, RELAXED);
            return false;
        }
        sonde_open_chunk(writer, slot, entry->type, now);
    }
    return true;
}

#if SONDE_TASKS
uint8_t *sonde_put_thread(uint8_t *out, struct sonde_writer *writer, uint64_t thread)
{
    writer->thread = thread;
    *out++ = SONDE_RECORD_THREAD;
    *out++ = 2;
    *out++ = 0;
    return sonde_put_varint(sonde_put_varint(out, thread >> 32), (uint32_t)thread);
}
#endif

void sonde_refuse(struct sonde_station *station, unsigned type)
{
    struct sonde_ledger_chunk *ledger = &station->writers[0].recording->refused;
    sonde_increment(&ledger->counts[type]);
    sonde_store_time(&ledger->times.last_event, sonde_now());
}
