/* The general path of a record: to each recording that wants it, in a new chunk if need be. */
#include "visit.h"

static size_t sonde_room_for(const struct sonde_entry *entry)
{
    return SONDE_HEAD_ROOM + entry->field_count * SONDE_MAX_VARINT + SONDE_STACK_ROOM +
           (entry->bytes ? 3 + entry->bytes->size[0] + entry->bytes->size[1] : 0);
}

static uint8_t *sonde_put_thread(uint8_t *out, struct sonde_writer *writer, uint64_t thread)
{
    writer->thread = thread;
    writer->ticket = 0;
    *out++ = SONDE_RECORD_THREAD;
    *out++ = 2;
    *out++ = 0;
    return sonde_put_varint(sonde_put_varint(out, thread >> 32), (uint32_t)thread);
}

static uint8_t *sonde_put_fields(uint8_t *out, struct sonde_writer *writer,
                                 const struct sonde_entry *entry)
{
    const uint64_t *field = entry->fields, *end = field + entry->field_count;
    const struct sonde_bytes_pair *bytes = entry->bytes;

    if (field != end)
        out = sonde_put_first_field(out, writer, entry->type, *field++);
    while (field != end)
        out = sonde_put_varint(out, *field++);
    if (bytes) {
        out = sonde_put_varint(out, bytes->size[0] + bytes->size[1]);
        for (int piece = 0; piece < 2; piece++)
            out = sonde_copy(out, bytes->data[piece], bytes->size[piece]);
    }
    return out;
}

/* False if the open chunk has no room for it. */
static bool sonde_try_append(struct sonde_writer *writer, const struct sonde_entry *entry,
                             uint64_t thread, uint64_t now)
{
    unsigned stack_tag = entry->registers ? writer->stack_tag : 0;
    uint8_t *out = writer->cursor;

    /* Where the worst case is a small part of a chunk, giving that up keeps to the short path. */
    size_t room = sonde_room_for(entry);
    if (SONDE_SHORTCUTS && room < writer->worst_room &&
        writer->worst_room <= writer->recording->slot_size / 8)
        room = writer->worst_room;
    if (!sonde_has_room(writer, out, room))
        return false;
    if (SONDE_TASKS && writer->thread != thread)
        out = sonde_put_thread(out, writer, thread);
    out =
        sonde_put_head(out, writer, entry->type | stack_tag | (entry->bytes ? SONDE_TAG_BYTES : 0),
                       entry->field_count, now);
    if (!SONDE_SAMPLES_ONLY && entry->fields)
        out = sonde_put_fields(out, writer, entry);
    if (stack_tag && !(out = sonde_put_stack(out, writer, entry->registers)))
        return false;
    sonde_publish(writer, out);
    return true;
}

bool sonde_append(struct sonde_writer *writer, const struct sonde_entry *entry, uint64_t thread,
                  uint64_t now)
{
    sonde_count(writer, entry->type);
    /* The chunk that is open, then a new one, and a third if a reader flushed that meanwhile. */
    for (unsigned tries = 0; !sonde_try_append(writer, entry, thread, now); tries++) {
        bool may_fit = (tries == 0 || (!SONDE_SAMPLES_ONLY && tries == 1 &&
                                       !SONDE_LOAD(writer->limit, RELAXED))) &&
                       sonde_room_for(entry) <= sonde_record_room(writer->recording->slot_size);
        if (!sonde_next_chunk(writer, entry->type, now, may_fit))
            return false;
    }
    return true;
}

bool sonde_append_at(struct sonde_station *station, const struct sonde_visit *visit,
                     const struct sonde_entry *entry, uint64_t thread)
{
    if (visit->level == SONDE_LEVELS) {
        sonde_refuse(station, entry->type);
        return false;
    }
    struct sonde_writer *writer = &station->writers[visit->level];
    bool is_written = sonde_append(writer, entry, thread, visit->now);
#if SONDE_TASKS
    if (is_written && thread == visit->task->id)
        writer->ticket = visit->task->ticket;
#endif
    return is_written;
}

void sonde_emit_among(const struct sonde_entry *entry, uintptr_t among)
{
    unsigned selector =
        entry->type == SONDE_RECORD_SYSCALL_EXIT ? (unsigned)SONDE_SYSCALL : entry->type;
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        if (sonde_station_wants(station, selector) && sonde_station_has(station, visit.task) &&
            (!SONDE_SYSCALLS || (station->member_bit & among)))
            sonde_append_at(station, &visit, entry, sonde_thread_of(visit.task));
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
}
