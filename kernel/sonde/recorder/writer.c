/* A writer's rare steps: moving to a new chunk, and counting what it could not store. */
#include "buffer.h"
#include "hook.h"

void sonde_size_tally(struct sonde_writer *writer, unsigned types)
{
    uint32_t bytes = (uint32_t)(sizeof(struct sonde_ledger_times) + types * (SONDE_WORD + 1));

    writer->type_count = (uint8_t)types;
    writer->tally_head = SONDE_TALLY_HEAD(bytes);
    writer->tally_length = (uint32_t)sizeof writer->tally_head + bytes;
    writer->most_room =
        (int32_t)(writer->slot_size - sizeof(struct sonde_slot) - writer->tally_length);
}

/* A count that wraps adds its type again, harmlessly. The ledger has any that do not fit. */
SONDE_NOT_INLINED void sonde_add_type(struct sonde_writer *writer, unsigned type)
{
    unsigned count = writer->type_count;
    if (count < SONDE_WRITER_TYPES) {
        writer->types[count] = (uint8_t)type;
        sonde_size_tally(writer, count + 1);
    }
}

static SONDE_NOT_INLINED void sonde_drop(struct sonde_writer *writer, unsigned type)
{
    struct sonde_ledger_times *times = &writer->ledger.times;
    uint64_t now = writer->hook->now;

    /* The next record opens a chunk, whose tally tells of this one. */
    SONDE_STORE(writer->limit, 0, RELAXED);
    if (!sonde_count(writer, type))
        sonde_add_type(writer, type);
    if (!times->first_drop)
        sonde_store_time(&times->first_drop, now | !now);
    sonde_store_time(&times->last_event, now);
#if SONDE_SYSCALLS
    if (sonde_is_event_type(type))
        SONDE_STORE(writer->dropped, writer->dropped + 1, RELAXED);
#endif
}

/* A chunk decodes alone, so nothing in it may be a difference from what came before. */
SONDE_INLINE void sonde_forget_last_values(struct sonde_writer *writer)
{
#if !SONDE_SAMPLES_ONLY
    writer->addresses[SONDE_LAST_HEAP] = writer->addresses[SONDE_LAST_KERNEL_HEAP] = 0;
    writer->addresses[SONDE_LAST_FAULT] = 0;
#endif
    for (struct sonde_last_part *part = writer->parts; part < writer->parts + SONDE_STACK_PARTS;
         part++) {
        part->lone_pc = 0;
#if SONDE_WALK
        part->pc = part->count = 0;
        part->span = SIZE_MAX;
        part->ending = part->hint_mask = 0;
#endif
    }
}

/* The counts go in as whole words, since encoding them would take longer than all the rest. */
SONDE_INLINE uint8_t *sonde_put_tally(struct sonde_tally *tally, const struct sonde_writer *writer)
{
    size_t left = SONDE_SAMPLES_ONLY ? 1 : writer->type_count;
    uintptr_t *counts = (uintptr_t *)(tally + 1);
    uint8_t *types = (uint8_t *)(counts + left);
    const uint8_t *type = writer->types;
    const uintptr_t *ledger = writer->ledger.counts;

    tally->head = writer->tally_head;
    tally->times.last_event = writer->ledger.times.last_event;
    tally->times.first_drop = writer->ledger.times.first_drop;
    if (SONDE_SAMPLES_ONLY) {
        *counts = ledger[*types++ = SONDE_SAMPLE];
    } else if (!SONDE_RARELY(!left)) {
        SONDE_KEEP_IN_REGISTER(ledger);
        do {
            *counts++ = ledger[*types++ = *type++];
            SONDE_KEEP_IN_REGISTER(left);
            SONDE_KEEP_IN_REGISTER(types);
        } while (--left);
    }
    return types;
}

/* The rest of the header is the same for every chunk, and was filled in when the slot was made. */
SONDE_INLINE uint8_t *sonde_open_chunk(struct sonde_writer *writer, struct sonde_slot *slot,
                                       uint64_t now)
{
    struct sonde_chunk_header *header = &slot->header;
    struct sonde_ledger_chunk *ledger = &writer->ledger;

    sonde_hide_chunk(header);
    uint8_t *out = sonde_put_tally((struct sonde_tally *)(void *)(slot + 1), writer);
    writer->payload = (uint8_t *)(slot + 1);
    uint32_t sequence = writer->sequence, length = writer->tally_length;
    /* The seal, the CPU and the lane are those of the ledger, which is open too. */
    ((struct sonde_loose32 *)&header->seal)->value =
        ((const struct sonde_loose32 *)&ledger->header.seal)->value;
    header->sequence = sequence;
    header->length = length;
    header->base_time = now;
    sonde_show_chunk(header);

    writer->sequence = sequence + 1;
    sonde_store_time(&ledger->times.last_event, now);
    sonde_store_time(&ledger->times.first_drop, 0);
    sonde_forget_last_values(writer);
    /* The limit first: once control has seen `open`, it may take the limit away. */
    SONDE_STORE(writer->limit, (uintptr_t)slot + writer->slot_size, RELAXED);
    SONDE_STORE(writer->open, (uintptr_t)slot, RELEASE);
    return out;
}

SONDE_INLINE struct sonde_slot *sonde_trade_slot(struct sonde_writer *writer)
{
    struct sonde_recording *recording = writer->recording;
    struct sonde_pool *pool = writer->pool;
    struct sonde_slot *slot;

    if (!sonde_claim_buffer())
        return NULL;
    sonde_close_chunk(writer, pool,
                      SONDE_HAS_RIVALS ? SONDE_LOAD(writer->open, ACQUIRE) : writer->open);
#if !SONDE_SAMPLES_ONLY
    if (pool != recording->pools)
        slot = sonde_take_state_slot(recording);
    else
#endif
        slot = sonde_take_slot(recording, pool);
    sonde_unclaim_buffer();
    return slot;
}

/* It becomes part of the chunk along with the record that follows it. */
SONDE_INLINE uint8_t *sonde_put_thread(uint8_t *out, struct sonde_writer *writer,
                                       const struct sonde_hook *hook)
{
#if SONDE_TASKS
    uint64_t thread = writer->thread = hook->thread;
    uint32_t head = SONDE_RECORD_THREAD | 2 << 8; /* with a time and a pid of 0 */
    SONDE_KEEP_IN_REGISTER(head);
    ((struct sonde_loose32 *)out)->value = head;
    out = SONDE_PROCESSES ? sonde_put_word(out + 3, (uintptr_t)(thread >> 32)) : out + 4;
    out = sonde_put_word(out, (uint32_t)thread);
#else
    (void)hook;
#endif
    return writer->cursor = out;
}

static SONDE_FLAT uint8_t *sonde_begin_in_same_chunk(struct sonde_writer *writer, unsigned head)
{
    const struct sonde_hook *hook = writer->hook;
    uint8_t *out = writer->cursor;
    uint64_t now = hook->now, ticks = now - writer->ledger.times.last_event;

    sonde_store_time(&writer->ledger.times.last_event, now);
    if (!sonde_has_thread(writer, hook))
        out = sonde_put_thread(out, writer, hook);
    return sonde_put_wide(sonde_put_head(out, head), ticks);
}

SONDE_FLAT uint8_t *sonde_make_room(struct sonde_writer *writer, unsigned head, size_t room)
{
    if (!SONDE_SAMPLES_ONLY &&
        (uintptr_t)writer->cursor + room <= SONDE_LOAD_SETTING(writer->limit, SEQ_CST))
        return sonde_begin_in_same_chunk(writer, head);

    struct sonde_slot *slot = (intptr_t)room <= writer->most_room ? sonde_trade_slot(writer) : NULL;
    if (SONDE_RARELY(!slot)) {
        sonde_drop(writer, head & SONDE_TAG_TYPE);
        return NULL;
    }
    const struct sonde_hook *hook = writer->hook;
    uint8_t *out = sonde_open_chunk(writer, slot, hook->now);
    out = sonde_put_head(writer->first_record = sonde_put_thread(out, writer, hook), head);
    *out = 0;
    return out + 1;
}

/* The record has changed the last values without being published, so the chunk cannot go on. */
SONDE_NOT_INLINED bool sonde_abandon_record(struct sonde_writer *writer, unsigned type)
{
    SONDE_STORE(writer->limit, 0, RELAXED);
    if (writer->cursor != writer->first_record)
        return false;
    sonde_drop(writer, type);
    return true;
}
