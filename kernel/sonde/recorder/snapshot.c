/* Copying a recording out without taking anything from it. */
#include "upcalls.h"

/* Under a header of its own: the writer may be adding to the chunk, or sealing it, meanwhile. */
bool sonde_give_sealed(const struct sonde_recording *recording,
                       const struct sonde_chunk_header *original, const void *payload,
                       sonde_chunk_sink *sink, void *context)
{
    struct sonde_chunk_header header __attribute__((aligned(8)));

    sonde_begin_chunk(&header, recording, original->kind, original->cpu, original->lane);
    header.sequence = original->sequence;
    header.base_time = original->base_time;
    header.length = SONDE_LOAD(original->length, ACQUIRE);
    sonde_seal_chunk(&header, payload);
    sonde_show_chunk(&header);
    bool is_taken = !header.length || sink(context, &header, payload);
    /* A header left on the stack would be found, in a search of RAM, without its payload. */
    sonde_hide_chunk(&header);
    return is_taken;
}

bool sonde_give_ledger(const struct sonde_recording *recording,
                       const struct sonde_ledger_chunk *ledger, sonde_chunk_sink *sink,
                       void *context)
{
    struct {
        struct sonde_ledger_times times;
        uintptr_t counts[SONDE_LEDGER_TYPES];
    } copy;
    uintptr_t any = 0;

    for (unsigned type = 0; type < SONDE_LEDGER_TYPES; type++)
        any |= copy.counts[type] = SONDE_LOAD(ledger->counts[type], RELAXED);
    copy.times.last_event = sonde_load_time(&ledger->times.last_event);
    copy.times.first_drop = sonde_load_time(&ledger->times.first_drop);
    return !any || sonde_give_sealed(recording, &ledger->header, &copy, sink, context);
}

/* Ledgers go first, so that all they count is in the chunks that follow, or truly lost. */
static bool sonde_give_all(struct sonde_recording *recording, uintptr_t patience,
                           sonde_chunk_sink *sink, void *context)
{
    const struct sonde_ledger_chunk *ledger;

    if (recording->descriptions &&
        !sink(context, &recording->description, recording->description_payload))
        return false;
    for (unsigned i = 0; (ledger = sonde_ledger_at(recording, i)); i++)
        if (!sonde_give_ledger(recording, ledger, sink, context))
            return false;

    sonde_wait_for_hooks(patience);
    uint64_t begun = sonde_now();
    for (const struct sonde_slot *slot = recording->slots; slot; slot = slot->next_of_all) {
        /* A chunk opened since would count records that came after its predecessor was copied. */
        if (SONDE_LOAD(slot->header.magic[0], ACQUIRE) == SONDE_MAGIC_LOW &&
            (!recording->is_on || slot->header.base_time <= begun) &&
            !sonde_give_sealed(recording, &slot->header, slot + 1, sink, context))
            return false;
    }
    return sonde_give_aux(recording, sink, context);
}

bool sonde_snapshot_within(struct sonde_recording *recording, uintptr_t patience,
                           sonde_chunk_sink *sink, void *context)
{
    uintptr_t overwrites = recording->overwrites;

    SONDE_STORE(recording->overwrites, false, SEQ_CST);
    bool is_whole = sonde_give_all(recording, patience, sink, context);
    SONDE_STORE(recording->overwrites, overwrites, RELEASE);
    return is_whole;
}

bool sonde_snapshot(struct sonde_recording *recording, sonde_chunk_sink *sink, void *context)
{
    sonde_write_members_run_times(recording);
    return sonde_snapshot_within(recording, SONDE_FOREVER, sink, context);
}
