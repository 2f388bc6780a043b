/* Moving chunks out of a recording while its writers go on. */
#include "buffer.h"
#include "upcalls.h"

#if !SONDE_SAMPLES_ONLY

/* Closes every open chunk, and owes the reader a watermark that says so. */
static void sonde_flush(struct sonde_recording *recording)
{
    uint64_t now = sonde_now();
    struct sonde_writer *writer;

    /* A ring must not give a writer the same slot again while its chunk is being taken from it. */
    SONDE_STORE(recording->overwrites, false, SEQ_CST);
    sonde_wait_for_hooks(SONDE_FOREVER);
    for (unsigned i = 0; (writer = sonde_writer_at(recording, i)); i++)
        if (sonde_flush_writer(writer))
            recording->watermark_time = now;
    sonde_wait_for_hooks(SONDE_FOREVER);
    SONDE_STORE(recording->overwrites, recording->options.mode == SONDE_RING, RELEASE);
}

static bool sonde_drain_sealed(struct sonde_recording *recording, sonde_chunk_sink *sink,
                               void *context)
{
    struct sonde_slot *slot;

    sonde_seal_full_chunks(recording);
    while ((slot = recording->outgoing ? recording->outgoing : sonde_take_sealed(recording))) {
        recording->outgoing = slot;
        if (!sink(context, &slot->header, slot + 1))
            return false;
        recording->outgoing = NULL;
        sonde_free_slot(recording, slot);
    }
    return true;
}

static bool sonde_drain_watermark(struct sonde_recording *recording, sonde_chunk_sink *sink,
                                  void *context)
{
    struct sonde_chunk_header header __attribute__((aligned(8)));

    if (!recording->watermark_time)
        return true;
    sonde_begin_chunk(&header, recording, SONDE_CHUNK_WATERMARK, 0, 0);
    header.sequence = recording->watermarks;
    header.base_time = recording->watermark_time;
    sonde_seal_chunk(&header, &header + 1);
    sonde_show_chunk(&header);
    if (sink(context, &header, &header + 1)) {
        recording->watermarks++;
        recording->watermark_time = 0;
    }
    sonde_hide_chunk(&header);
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

    for (; (ledger = sonde_ledger_at(recording, recording->ledgers_drained));
         recording->ledgers_drained++)
        if (!sonde_give_ledger(recording, ledger, sink, context))
            return SONDE_SINK_REFUSED;
    return sonde_drain_description(recording, sink, context) ? SONDE_ALL_READ : SONDE_SINK_REFUSED;
}

#endif
