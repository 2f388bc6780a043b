/* The parts of a hook's path that are never compiled into the hook. */
#include "hook.h"

/* The first CPU's list of writers serves to find the recordings, on whatever CPU this runs. */
SONDE_NOT_INLINED void sonde_refuse(unsigned type, uint32_t mask, uintptr_t interrupts)
{
#if SONDE_MAX_CPUS > 1
    sonde_add(&sonde_core.surplus_hooks, 1);
#endif
    SONDE_EACH_WANTING(writer, sonde_core.cpus[0].levels, mask) {
        struct sonde_ledger_chunk *ledger = &writer->recording->refused;
        if (sonde_writer_has(writer, sonde_port_current_task())) {
            sonde_add(&ledger->counts[SONDE_SAMPLES_ONLY ? 0 : type], 1);
            sonde_store_time(&ledger->times.last_event, sonde_now());
        }
    }
#if SONDE_MAX_CPUS > 1
    sonde_add(&sonde_core.surplus_hooks, UINTPTR_MAX);
#endif
    sonde_port_restore_interrupts(interrupts);
}

#if !SONDE_SAMPLES_ONLY
void sonde_write_entry(struct sonde_writer *writer, const struct sonde_entry *entry)
{
    const struct sonde_bytes_pair *bytes = entry->bytes;
    size_t size = bytes ? bytes->size[0] + bytes->size[1] : 0;
    unsigned head = entry->type | (bytes ? SONDE_TAG_BYTES : 0) | entry->field_count << 8;
    size_t room =
        SONDE_RECORD_ROOM(0) + SONDE_THREAD_ROOM + entry->field_count * SONDE_MAX_VARINT + 3 + size;
    const struct sonde_registers *registers =
        sonde_wants_stack(writer, entry->type) ? entry->registers : NULL;
    uint8_t *out;

    do {
        if (!(out = sonde_make_room(writer, head, room)))
            return;
        for (unsigned i = 0; i < entry->field_count; i++)
            out = sonde_put_varint(out, entry->fields[i]);
        if (bytes)
            out = sonde_copy(sonde_copy(sonde_put_word(out, size), bytes->data[0], bytes->size[0]),
                             bytes->data[1], bytes->size[1]);
    } while (!sonde_end_record(writer, entry->type, out, registers));
}
#endif
