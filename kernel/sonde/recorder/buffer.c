/* Control's side of the buffer: the state lane's share, checksums, and freeing what was read. */
#include "buffer.h"

static uintptr_t sonde_begin_buffer_step(void)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    sonde_claim_buffer();
    return interrupts;
}

static void sonde_end_buffer_step(uintptr_t interrupts)
{
    sonde_unclaim_buffer();
    sonde_port_restore_interrupts(interrupts);
}

/* Taking the limit away sends the writer's next record to a new chunk. */
bool sonde_flush_writer(struct sonde_writer *writer)
{
    uintptr_t open = SONDE_LOAD(writer->open, ACQUIRE);
    if (!open)
        return false;
    SONDE_STORE(writer->limit, 0, SEQ_CST);
    if (writer->recording->is_on)
        sonde_wait_until_zero(&writer->hook->is_busy, SONDE_FOREVER);

    uintptr_t interrupts = sonde_begin_buffer_step();
    sonde_close_chunk(writer, writer->pool, open);
    sonde_end_buffer_step(interrupts);
    return true;
}

#if SONDE_SAMPLES_ONLY
/* Nothing drains the smallest core, so its chunks are sealed only once it has stopped. */
void sonde_seal_full_chunks(struct sonde_recording *recording)
{
    for (uintptr_t next = recording->pools->full.oldest; next;) {
        struct sonde_slot *slot = (struct sonde_slot *)next;
        sonde_seal_chunk(&slot->header, slot + 1);
        next = slot->link;
    }
}
#else
/* Unlike a hook, control can wait for another CPU to finish its step. */
static struct sonde_slot *sonde_wait_for_oldest(struct sonde_recording *recording,
                                                struct sonde_queue *queue)
{
    for (;;) {
        uintptr_t interrupts = sonde_begin_buffer_step();
        struct sonde_slot *slot = sonde_take_oldest(recording, queue, queue);
        sonde_end_buffer_step(interrupts);
        if (slot || SONDE_MAX_CPUS == 1 ||
            SONDE_LOAD(queue->last_link, SEQ_CST) == (uintptr_t)&queue->oldest)
            return slot;
    }
}

void sonde_seal_full_chunks(struct sonde_recording *recording)
{
    for (struct sonde_pool *pool = recording->pools;
         pool != recording->pools + SONDE_COUNT_OF(recording->pools); pool++) {
        struct sonde_slot *slot;
        /* As many as the buffer holds are all that were there, however fast the writers are. */
        for (size_t left = recording->slot_count;
             left && (slot = sonde_wait_for_oldest(recording, &pool->full)); left--) {
            sonde_seal_chunk(&slot->header, slot + 1);
            uintptr_t interrupts = sonde_begin_buffer_step();
            sonde_enqueue(&pool->sealed, slot);
            sonde_end_buffer_step(interrupts);
        }
    }
}

/* It is an eighth and one for each CPU, but no more than half. */
size_t sonde_state_share(const struct sonde_recording *recording)
{
    size_t share = recording->slot_count / 8 + sonde_cpu_count();
    size_t half = recording->slot_count / 2;
    return share < half ? share : half;
}

/* State borrows from events when its share is used up. In a ring it stops at half of the buffer. */
SONDE_NOT_INLINED struct sonde_slot *sonde_take_state_slot(struct sonde_recording *recording)
{
    struct sonde_pool *own = &recording->pools[SONDE_STATE_POOL];
    struct sonde_slot *slot = NULL;

    if (own->free || recording->state_slots >= recording->slot_count / 2)
        slot = sonde_take_slot(recording, own);
    if (!slot && (slot = sonde_take_slot(recording, &recording->pools[SONDE_EVENT_POOL])))
        recording->state_slots++;
    if (!slot)
        slot = sonde_take_slot(recording, own);
    if (!slot)
        recording->has_lost_state = true;
    recording->state_chunks++;
    return slot;
}

struct sonde_slot *sonde_take_sealed(struct sonde_recording *recording)
{
    struct sonde_pool *pools = recording->pools;
    struct sonde_slot *slot = sonde_wait_for_oldest(recording, &pools[SONDE_STATE_POOL].sealed);
    return slot ? slot : sonde_wait_for_oldest(recording, &pools[SONDE_EVENT_POOL].sealed);
}

void sonde_free_slot(struct sonde_recording *recording, struct sonde_slot *slot)
{
    bool is_state = slot->header.lane == SONDE_LANE_STATE;
    struct sonde_pool *pool = &recording->pools[is_state];
    uintptr_t first;

    if (is_state && recording->state_slots > sonde_state_share(recording)) {
        recording->state_slots--;
        pool = &recording->pools[SONDE_EVENT_POOL];
    }
#if SONDE_SYSCALLS
    recording->drained[is_state]++;
#endif
    recording->has_drained = true;
    sonde_hide_chunk(&slot->header);
    sonde_wait_for_hooks(SONDE_FOREVER);

    uintptr_t interrupts = sonde_begin_buffer_step();
    do {
        first = SONDE_LOAD(pool->free, RELAXED);
        SONDE_STORE(slot->link, first, RELAXED);
    } while (!sonde_swap_if(&pool->free, first, (uintptr_t)slot));
    sonde_end_buffer_step(interrupts);
}
#endif
