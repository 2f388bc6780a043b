/* A recording's buffer: which slot a writer gets next, and sealing the one that it has filled. */
#include "internal.h"

/* The slots that events must leave to the state lane: an eighth, and one for each CPU if it can. */
size_t sonde_state_share(const struct sonde_recording *recording)
{
    size_t share = recording->slot_count / 8 + sonde_cpu_count();
    size_t half = recording->slot_count / 2;
    return SONDE_SAMPLES_ONLY ? 0 : share < half ? share : half;
}

/*
 * A free slot if there is one to spare. Failing that, a ring gives up its oldest events. But once a
 * ring's state lane has half of the buffer, it overwrites its own chunks.
 */
static struct sonde_candidate sonde_choose_slot(struct sonde_recording *recording,
                                                bool is_for_state)
{
    struct sonde_candidate free_slot = {NULL, SONDE_SLOT_FREE}, events = free_slot,
                           state = free_slot;
    size_t share = is_for_state ? 0 : sonde_state_share(recording);
    size_t free_count = 0, state_count = 0;
    bool is_ring = recording->options.mode == SONDE_RING;

    for (struct sonde_slot *slot = recording->slots; slot; slot = slot->next) {
        uintptr_t seen = SONDE_LOAD(slot->state, RELAXED);
        bool is_state = !SONDE_SAMPLES_ONLY && (seen & SONDE_SLOT_STATE);
        state_count += is_state;
        if (seen == SONDE_SLOT_FREE && !free_count++)
            free_slot.slot = slot;
        if (free_count && free_count + state_count > share && !(is_ring && is_for_state))
            return free_slot;
        if (seen & SONDE_SLOT_SEALED)
            sonde_keep_older(is_state ? &state : &events, slot, seen);
    }
    if (!is_ring || SONDE_LOAD(recording->is_frozen, SEQ_CST))
        events.slot = state.slot = NULL;
    if (!is_for_state)
        return events;
    if (state.slot && state_count >= recording->slot_count / 2)
        return state;
    return free_count ? free_slot : events.slot ? events : state;
}

struct sonde_slot *sonde_take_slot(struct sonde_recording *recording, bool is_for_state)
{
    /* Each failure is another writer's success, so this bound is seldom near. */
    for (unsigned tries = 0; tries <= 4 * (SONDE_WRITERS * SONDE_MAX_CPUS - 1); tries++) {
        struct sonde_candidate chosen = sonde_choose_slot(recording, is_for_state);
        if (!chosen.slot)
            break;
        if (sonde_swap_if(&chosen.slot->state, chosen.state,
                          SONDE_SLOT_TAKEN | (is_for_state ? SONDE_SLOT_STATE : 0)))
            return chosen.slot;
    }
    return NULL;
}

void sonde_seal_open_chunk(struct sonde_writer *writer)
{
    struct sonde_recording *recording = writer->recording;
    uintptr_t open = SONDE_LOAD(writer->open, ACQUIRE);
    if (open && sonde_swap_if(&writer->open, open, 0))
        sonde_seal_slot(recording, (struct sonde_slot *)open);
}

void sonde_seal_slot(struct sonde_recording *recording, struct sonde_slot *slot)
{
    uintptr_t state = SONDE_LOAD(slot->state, RELAXED);

    sonde_seal_chunk(&slot->header, slot + 1);
    state |= SONDE_SLOT_SEALED | sonde_increment(&recording->rank) << SONDE_SLOT_RANK_SHIFT;
    SONDE_STORE(slot->state, state, RELEASE);
#if !SONDE_SAMPLES_ONLY
    if (state & SONDE_SLOT_STATE)
        sonde_increment(&recording->state_seals);
#endif
#if SONDE_NOTICES
    sonde_port_chunk_sealed();
#endif
}
