/* Shows a recording's AUX area to its reader, in the reader's own memory. */
#include "memory/memory.h"
#include "profiling/branches/hooks.h"
#include "profiling/streams.h"

_Static_assert(SONDE_AUX_BLOCK_SIZE == PAGE_SIZE, "each block is mapped as a page");

/* The mapping is private, so a reader that makes it writable writes to copies. */
long aux_map(int pid)
{
    struct address_space *space = current_process()->space;
    struct sonde_recording *recording;
    void *const *pages;
    int error = sonde_find(pid, &recording);
    size_t count = error ? 0 : sonde_share_aux(recording, &pages);
    if (!count)
        return error ?: -EINVAL;

    struct mapping mapping = {.protection = PROT_READ, .path = "[aux]"};
    mapping.start = space_find_gap(space, count * PAGE_SIZE);
    mapping.end = mapping.start + count * PAGE_SIZE;
    if (!mapping.start || space_map(space, &mapping))
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        uint64_t *slot = page_table_slot(space->page_table, mapping.start + i * PAGE_SIZE);
        if (!slot) {
            space_unmap(space, mapping.start, mapping.end);
            return -ENOMEM;
        }
        page_share(pages[i]);
        *slot = pte_for_page(pages[i], PROT_READ);
    }
    space_flush(space);
    return (long)mapping.start;
}

long aux_take(int pid, uintptr_t window)
{
    struct sonde_recording *recording;
    struct sonde_aux_window copy;
    int error = sonde_find(pid, &recording);

    error = error ?: copy_from_user(&copy, window, sizeof copy);
    error = error ?: sonde_take_aux(recording, &copy);
    wake_stream_readers();
    return error ?: copy_to_user(window, &copy, sizeof copy);
}
