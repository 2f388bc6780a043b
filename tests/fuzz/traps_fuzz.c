/* QEMU's log of traps, which may share a stream with whatever the guest prints. */
#include "machine/foreign/traps.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct traps traps = {0};
    traps_read(&traps, sonde_bytes_of(data, size));
    traps_settle(&traps);
    for (unsigned cpu = 0; cpu < MOST_TRAPPING_CPUS; cpu++) {
        const struct trap_history *history = traps_of(&traps, cpu);
        for (size_t i = 0; history && i < history->count; i++)
            free(trap_describe(&history->items[i]));
    }
    traps_free(&traps);
    return 0;
}
