/* The virtio queue that carries frames to the host, one at a time. */
#include "host/queue.h"

#include "arch/arch.h"
#include "host/transport.h"
#include "memory/memory.h"

#define PIECE_HAS_NEXT 1
#define NO_INTERRUPT 1
#define PIECES_IN_A_FRAME (LINK_FRAME_LIMIT / PAGE_SIZE + 2)
#define MOST_POLLS 100000000

struct piece {
    uint64_t address;
    uint32_t size;
    uint16_t flags, next;
};

/* The head of a ring. Every offer names piece 0, so the entries that follow it stay zero. */
struct ring {
    uint16_t flags, count;
};

static struct piece *pieces;
static struct ring *offered, *taken;
static struct link_frame frame;
static unsigned last_piece;

/* The device dictates the queue's size, and legacy virtio derives the layout from it. */
bool queue_start(void)
{
    unsigned size = transport_find();
    if (!size)
        return false;
    if (size < PIECES_IN_A_FRAME)
        panic("cannot reach the host: a virtio queue of %u entries is too short", size);
    size_t offered_end = size * sizeof *pieces + sizeof *offered + (size + 1) * sizeof(uint16_t);
    size_t taken_start = ALIGN_UP(offered_end, PAGE_SIZE);
    size_t end = taken_start + sizeof *taken + (size + 1) * sizeof(uint64_t);
    pieces = page_alloc(order_for(end, PAGE_SIZE));
    if (!pieces)
        panic("cannot reach the host: no memory for a virtio queue of %u entries", size);
    memset(pieces, 0, end);
    offered = (struct ring *)&pieces[size];
    taken = (struct ring *)((char *)pieces + taken_start);
    offered->flags = NO_INTERRUPT;
    pieces[0] = (struct piece){.address = virtual_to_physical(&frame), .size = sizeof frame};
    transport_start(virtual_to_physical(pieces));
    return true;
}

bool queue_is_started(void)
{
    return pieces;
}

void queue_add(const void *bytes, size_t size)
{
    struct piece *previous = &pieces[last_piece++];
    previous->flags = PIECE_HAS_NEXT;
    previous->next = last_piece;
    previous[1] = (struct piece){.address = virtual_to_physical(bytes), .size = size};
    frame.size += size;
}

void queue_send(enum link_channel channel)
{
    frame.channel = channel;
    __atomic_store_n(&offered->count, offered->count + 1, __ATOMIC_SEQ_CST);
    transport_notify();
    /* With ioeventfd=off QEMU has finished by now, so the cost is the same on every run. */
    for (int polls = 0; __atomic_load_n(&taken->count, __ATOMIC_ACQUIRE) != offered->count; polls++)
        if (polls == MOST_POLLS)
            panic("cannot reach the host: the virtio console takes no data");
    pieces[0].flags = 0;
    frame.size = 0;
    last_piece = 0;
}
