/*
 * A recording's buffer: which slot a writer gets next, and where it leaves a full one. Each step
 * takes the same few instructions whatever the size of the buffer, and none waits for another CPU.
 * Interrupts must be masked, and the buffer claimed.
 */
#ifndef SONDE_BUFFER_H
#define SONDE_BUFFER_H

#include "internal.h"

/* How often a ring's writer tries for the oldest slot while another CPU is taking one. */
#define SONDE_TAKING_TRIES 16

/*
 * Without atomic instructions, an NMI must stay out of a step that it has interrupted, and so loses
 * its event. On every other machine this is nothing.
 */
SONDE_INLINE bool sonde_claim_buffer(void)
{
#if !SONDE_HAS_ATOMICS && SONDE_LEVELS > 1
    if (SONDE_LOAD(sonde_core.is_buffer_claimed, SEQ_CST))
        return false;
    SONDE_STORE(sonde_core.is_buffer_claimed, 1, SEQ_CST);
#endif
    return true;
}

SONDE_INLINE void sonde_unclaim_buffer(void)
{
#if !SONDE_HAS_ATOMICS && SONDE_LEVELS > 1
    SONDE_STORE(sonde_core.is_buffer_claimed, 0, SEQ_CST);
#endif
}

SONDE_INLINE void sonde_enqueue(struct sonde_queue *queue, struct sonde_slot *slot)
{
    SONDE_STORE(slot->link, 0, RELAXED);
    uintptr_t *link = (uintptr_t *)sonde_exchange(&queue->last_link, (uintptr_t)&slot->link);
    SONDE_STORE(*link, (uintptr_t)slot, RELEASE);
}

/* Takes the queue's oldest slot. NULL if a writer is just adding the one after it. */
SONDE_INLINE struct sonde_slot *sonde_dequeue(struct sonde_queue *queue, struct sonde_slot *slot)
{
    uintptr_t next = SONDE_LOAD(slot->link, ACQUIRE);
    SONDE_STORE(queue->oldest, next, RELAXED);
    if (!SONDE_RARELY(!next))
        return slot;
    if (!SONDE_HAS_RIVALS)
        queue->last_link = (uintptr_t)&queue->oldest;
    else if (!sonde_swap_if(&queue->last_link, (uintptr_t)&slot->link, (uintptr_t)&queue->oldest)) {
        SONDE_STORE(queue->oldest, (uintptr_t)slot, RELAXED);
        return NULL;
    }
    return slot;
}

/* Takes from the first of two queues that is not empty, as the recording's only taker. */
SONDE_STEP struct sonde_slot *sonde_take_oldest(struct sonde_recording *recording,
                                                struct sonde_queue *first,
                                                struct sonde_queue *second)
{
    for (unsigned tries = 1; SONDE_HAS_RIVALS && !sonde_swap_if(&recording->is_taking, 0, 1);)
        if (SONDE_MAX_CPUS == 1 || tries++ == SONDE_TAKING_TRIES)
            return NULL;
    struct sonde_queue *queue = first;
    uintptr_t oldest = SONDE_LOAD(queue->oldest, ACQUIRE);
    if (!oldest)
        oldest = SONDE_LOAD(second->oldest, ACQUIRE), queue = second;
    struct sonde_slot *slot = oldest ? sonde_dequeue(queue, (struct sonde_slot *)oldest) : NULL;
    if (SONDE_HAS_RIVALS)
        SONDE_STORE(recording->is_taking, 0, RELEASE);
    return slot;
}

/* A slot cannot come back between the load and the swap, because freeing waits for the hooks. */
SONDE_INLINE struct sonde_slot *sonde_take_free(struct sonde_pool *pool)
{
    struct sonde_slot *slot;
    do
        slot =
            (struct sonde_slot *)(SONDE_HAS_RIVALS ? SONDE_LOAD(pool->free, SEQ_CST) : pool->free);
    while (slot && !sonde_swap_if(&pool->free, (uintptr_t)slot, SONDE_LOAD(slot->link, RELAXED)));
    return slot;
}

/* A free slot, or else in a ring the oldest. */
SONDE_STEP struct sonde_slot *sonde_take_slot(struct sonde_recording *recording,
                                              struct sonde_pool *pool)
{
    struct sonde_slot *slot = sonde_take_free(pool);
    if (slot || !SONDE_LOAD_SETTING(recording->overwrites, SEQ_CST))
        return slot;
#if SONDE_SAMPLES_ONLY
    return sonde_take_oldest(recording, &pool->full, &pool->full);
#else
    return sonde_take_oldest(recording, &pool->sealed, &pool->full);
#endif
}

/* Queues the writer's slot as full, if that is still `open`. */
SONDE_STEP void sonde_close_chunk(struct sonde_writer *writer, struct sonde_pool *pool,
                                  uintptr_t open)
{
    if (!open || !sonde_swap_if(&writer->open, open, 0))
        return;
    sonde_enqueue(&pool->full, (struct sonde_slot *)open);
#if SONDE_NOTICES
    sonde_port_chunk_sealed();
#endif
}

/* buffer.c. These are control. */

/* How many slots events must leave to the state lane. */
SONDE_INTERNAL size_t sonde_state_share(const struct sonde_recording *recording);
/* For a state writer, which has masked interrupts and claimed the buffer. */
SONDE_INTERNAL struct sonde_slot *sonde_take_state_slot(struct sonde_recording *recording);
/* Closes the writer's open chunk, whatever its hook is doing. False if it had none. */
SONDE_INTERNAL bool sonde_flush_writer(struct sonde_writer *writer);
/* Gives the chunks that are full their checksums. */
SONDE_INTERNAL void sonde_seal_full_chunks(struct sonde_recording *recording);
/* The oldest sealed chunk of the state lane, else of events, else NULL. */
SONDE_INTERNAL struct sonde_slot *sonde_take_sealed(struct sonde_recording *recording);
SONDE_INTERNAL void sonde_free_slot(struct sonde_recording *recording, struct sonde_slot *slot);

#endif
