/* Moving chunks out of a recording while its writers go on. */
#include "internal.h"

#if !SONDE_SAMPLES_ONLY

/* Taking the limit away sends the writer's next event to a new chunk. False if it had none. */
static bool sonde_flush_writer(struct sonde_writer *writer)
{
    uintptr_t open = SONDE_LOAD(writer->open, ACQUIRE);
    if (!open)
        return false;
    SONDE_STORE(writer->limit, 0, SEQ_CST);
    sonde_wait_for_writers(SONDE_FOREVER);
    if (sonde_swap_if(&writer->open, open, 0))
        sonde_seal_slot(writer->recording, (struct sonde_slot *)open);
    return true;
}

/* Seals every record up to now, and owes the reader a watermark that says so. */
static void sonde_flush(struct sonde_recording *recording)
{
    uint64_t now = sonde_now();
    bool has_news = false;

    /* A ring must not give a writer the same slot again while its chunk is being taken from it. */
    SONDE_STORE(recording->is_frozen, 1, SEQ_CST);
    sonde_wait_for_writers(SONDE_FOREVER);
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++)
        for (unsigned i = 0; i < SONDE_WRITERS; i++)
            has_news |= sonde_flush_writer(&recording->stations[cpu]->writers[i]);
    sonde_wait_for_writers(SONDE_FOREVER);
    SONDE_STORE(recording->is_frozen, 0, RELEASE);
    if (has_news)
        recording->watermark_time = now;
}

/* Takes the oldest sealed chunk out of a ring's reach. *state is what would put it back. */
static struct sonde_slot *sonde_claim_oldest(struct sonde_recording *recording, uintptr_t *state)
{
    for (;;) {
        struct sonde_candidate oldest = {NULL, 0};
        for (struct sonde_slot *slot = recording->slots; slot; slot = slot->next) {
            uintptr_t seen = SONDE_LOAD(slot->state, RELAXED);
            if (seen & SONDE_SLOT_SEALED)
                sonde_keep_older(&oldest, slot, seen);
        }
        *state = oldest.state;
        if (!oldest.slot || sonde_swap_if(&oldest.slot->state, oldest.state, SONDE_SLOT_TAKEN))
            return oldest.slot;
    }
}

static bool sonde_drain_sealed(struct sonde_recording *recording, sonde_chunk_sink *sink,
                               void *context)
{
    struct sonde_slot *slot;
    uintptr_t state;

    /* Once round the buffer takes all that was there, however fast the writers are. */
    for (size_t i = 0; i < recording->slot_count && (slot = sonde_claim_oldest(recording, &state));
         i++) {
        if (!sink(context, &slot->header, slot + 1)) {
            SONDE_STORE(slot->state, state, RELEASE);
            return false;
        }
        SONDE_STORE(slot->header.magic[0], 0, RELAXED);
        SONDE_STORE(slot->state, SONDE_SLOT_FREE, RELEASE);
        SONDE_STORE(recording->freed, recording->freed + 1, RELEASE);
    }
    return true;
}

static bool sonde_drain_watermark(struct sonde_recording *recording, sonde_chunk_sink *sink,
                                  void *context)
{
    struct sonde_chunk_header header __attribute__((aligned(8)));

    if (!recording->watermark_time)
        return true;
    sonde_begin_chunk(&header, recording, SONDE_CHUNK_WATERMARK, 0, 0, recording->watermarks,
                      recording->watermark_time);
    sonde_seal_chunk(&header, &header + 1);
    if (sink(context, &header, &header + 1)) {
        recording->watermarks++;
        recording->watermark_time = 0;
    }
    SONDE_STORE(header.magic[0], 0, RELAXED);
    return !recording->watermark_time;
}

static bool sonde_drain_description(struct sonde_recording *recording, sonde_chunk_sink *sink,
                                    void *context)
{
    if (recording->descriptions_drained == recording->descriptions)
        return true;
    if (!sink(context, &recording->description, recording->description_payload))
        return false;
    recording->descriptions_drained = recording->descriptions;
    return true;
}

/* The stop time comes last, so that a file that was cut short lacks it. */
static bool sonde_drain_opening(struct sonde_recording *recording, sonde_chunk_sink *sink,
                                void *context)
{
    uint64_t stop_time = recording->stop_time;

    if (recording->descriptions_drained || !recording->descriptions)
        return true;
    recording->stop_time = 0;
    sonde_describe(recording);
    bool is_taken = sonde_drain_description(recording, sink, context);
    recording->stop_time = stop_time;
    sonde_describe(recording);
    return is_taken;
}

enum sonde_drained sonde_drain(struct sonde_recording *recording, bool flush,
                               sonde_chunk_sink *sink, void *context)
{
    const struct sonde_ledger_chunk *ledger;

    if (flush && recording->is_on)
        sonde_flush(recording);
    if (recording->is_on ? !sonde_drain_description(recording, sink, context)
                         : !sonde_drain_opening(recording, sink, context))
        return SONDE_SINK_REFUSED;

    bool is_taken = sonde_drain_aux(recording, sink, context) &&
                    sonde_drain_sealed(recording, sink, context) &&
                    sonde_drain_watermark(recording, sink, context);
    sonde_housekeep();
    if (!is_taken)
        return SONDE_SINK_REFUSED;
    if (recording->is_on)
        return SONDE_CAUGHT_UP;

    for (; (ledger = sonde_ledger_at(recording, recording->closing_step));
         recording->closing_step++)
        if (!sonde_give_ledger(recording, ledger, sink, context))
            return SONDE_SINK_REFUSED;
    return sonde_drain_description(recording, sink, context) ? SONDE_ALL_READ : SONDE_SINK_REFUSED;
}

#endif
