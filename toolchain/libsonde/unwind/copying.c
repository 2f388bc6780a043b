/* Copies as much of a stopped CPU's memory as its stack needs. Nothing says where a stack ends or
 * where the next one lies, so it unwinds what it has and fetches what was missing. */
#include "cpu/cpu.h"
#include "unwind/unwind.h"

enum {
    FIRST_SIZE = 256,
    LARGEST_FRAME = 1 << 15,
    MOST_FRAMES = 1024
};

struct piece {
    uint64_t start;
    struct sonde_buffer bytes;
};

struct copying {
    struct sonde_stopped_cpu *stopped;
    struct piece pieces[SONDE_MOST_PIECES];
    size_t count, room;
};

static struct sonde_snapshot assemble(const struct copying *copying, struct sonde_buffer *copy)
{
    struct sonde_stopped_cpu *stopped = copying->stopped;
    copy->count = 0;
    for (size_t i = 0; i < copying->count; i++) {
        const struct piece *piece = &copying->pieces[i];
        if (piece->bytes.count)
            sonde_buffer_append(copy, piece->bytes.items, piece->bytes.count);
        if (i == 0)
            continue;
        size_t number = SONDE_FIRST_PIECE_REGISTER + 2 * (i - 1);
        stopped->registers[number] = piece->start;
        stopped->registers[number + 1] = piece->bytes.count;
        stopped->valid_registers |= (uint64_t)3 << number;
    }
    return (struct sonde_snapshot){
        stopped->pc, stopped->registers, stopped->valid_registers,
        copy->items, copy->count,        .stack_goes_on = copying->room == 0};
}

/* False if nothing more could be read. */
static bool fetch(struct copying *copying, struct sonde_wanted_memory wanted)
{
    struct piece *piece = copying->pieces;
    while (piece < copying->pieces + copying->count &&
           wanted.start - piece->start > piece->bytes.count)
        piece++;
    if (piece == copying->pieces + SONDE_MOST_PIECES)
        return false;
    /* A word so far off came from a bad pointer, and is not worth copying all that lies between. */
    uint64_t end = piece->bytes.count ? piece->start + piece->bytes.count : wanted.start;
    if (wanted.address > end && wanted.address - end > LARGEST_FRAME)
        return false;
    if (piece == copying->pieces + copying->count) {
        piece->start = wanted.start;
        copying->count++;
    }
    size_t had = piece->bytes.count;
    uint64_t size = SONDE_MAX(wanted.address - piece->start + FIRST_SIZE, 2 * had) - had;
    copying->stopped->read(copying->stopped->context, piece->start + had,
                           SONDE_MIN(size, copying->room), &piece->bytes);
    copying->room -= piece->bytes.count - had;
    return piece->bytes.count > had;
}

struct sonde_snapshot sonde_take_snapshot(struct sonde_stopped_cpu *stopped,
                                          const struct sonde_address_space *space, size_t least,
                                          size_t most, struct sonde_buffer *copy)
{
    struct sonde_unwound_frame frames[MOST_FRAMES];
    uint64_t top = stopped->registers[space->cpu->stack_pointer];
    struct sonde_unwound unwound = {frames, MOST_FRAMES, .wanted = {top, top + least, true}};
    struct copying copying = {.stopped = stopped, .room = most};
    struct sonde_snapshot snapshot;
    for (bool has_more = true; has_more;) {
        has_more = copying.room > 0 && fetch(&copying, unwound.wanted);
        snapshot = assemble(&copying, copy);
        if (has_more)
            sonde_unwind_snapshot(&snapshot, space, &unwound);
        has_more &= unwound.wanted.is_wanted;
    }
    for (size_t i = 0; i < copying.count; i++)
        sonde_buffer_free(&copying.pieces[i].bytes);
    return snapshot;
}
