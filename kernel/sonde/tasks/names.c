/* The names that a port gives to its syscalls, interrupts and objects. */
#include "latency.h"

#if SONDE_LATENCY

/* An object is known by its address, which is hidden from a user. */
void sonde_name(enum sonde_name_kind kind, uintptr_t number, const char *name)
{
    const uint64_t fields[] = {(uint64_t)kind, number};
    const struct sonde_bytes_pair text = {{name, NULL}, {sonde_text_size(name), 0}};
    const struct sonde_entry entry = {SONDE_RECORD_NAME, 2, fields, NULL, &text};
    struct sonde_recording *only = sonde_core.restating;

    SONDE_EACH_RECORDING(recording) {
        if (!name || (only && recording != only) ||
            (kind == SONDE_NAME_OF_OBJECT && sonde_hides_kernel(recording)))
            continue;
        sonde_core.restating = recording;
        sonde_emit_state(&entry, 0, 0);
    }
    sonde_core.restating = only;
}

void sonde_list_names_with(void (*list)(void))
{
    sonde_core.list_names = list;
}

#endif
