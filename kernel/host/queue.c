/* The virtio queue that carries frames to the host, one at a time. */
#include "host/queue.h"

#include "arch/arch.h"
#include "host/transport.h"

#define PIECE_HAS_NEXT 1
#define NO_INTERRUPT 1

struct piece {
    uint64_t address;
    uint32_t size;
    uint16_t flags, next;
};

/* Laid out as legacy virtio demands. Every offer names piece 0, so `offers` stays zero. */
static struct {
    _Alignas(PAGE_SIZE) struct piece pieces[VIRTIO_QUEUE_SIZE];
    uint16_t offer_flags, offer_count, offers[VIRTIO_QUEUE_SIZE];
    _Alignas(PAGE_SIZE) uint16_t taken_flags;
    uint16_t taken_count;
    uint64_t taken[VIRTIO_QUEUE_SIZE];
} queue;

_Static_assert(LINK_FRAME_LIMIT / PAGE_SIZE + 2 <= VIRTIO_QUEUE_SIZE, "a frame fits the queue");

static struct link_frame frame;
static unsigned last_piece;

bool queue_start(void)
{
    queue.offer_flags = NO_INTERRUPT;
    queue.pieces[0] = (struct piece){.address = virtual_to_physical(&frame), .size = sizeof frame};
    return transport_start(virtual_to_physical(&queue));
}

void queue_add(const void *bytes, size_t size)
{
    struct piece *previous = &queue.pieces[last_piece++];
    previous->flags = PIECE_HAS_NEXT;
    previous->next = last_piece;
    previous[1] = (struct piece){.address = virtual_to_physical(bytes), .size = size};
    frame.size += size;
}

void queue_send(enum link_channel channel)
{
    frame.channel = channel;
    __atomic_store_n(&queue.offer_count, queue.offer_count + 1, __ATOMIC_SEQ_CST);
    transport_notify();
    /* With ioeventfd=off QEMU has finished by now, so the cost is the same on every run. */
    while (__atomic_load_n(&queue.taken_count, __ATOMIC_ACQUIRE) != queue.offer_count)
        continue;
    queue.pieces[0].flags = 0;
    frame.size = 0;
    last_piece = 0;
}
