/* Keeps the bulletins true. A program that writes over its own misleads only itself. */
#include "profiling/bulletins.h"

#include "profiling/counters.h"

#define HEAD_SIZE offsetof(struct sonde_bulletin, ticks_per_second)

/* What its other threads find there meanwhile is for the old edition, and is soon forgotten. */
static bool publish(struct process *process, const struct sonde_bulletin *bulletin, size_t size)
{
    uintptr_t address = process->profiling.bulletin_address;
    if (copy_to_space(process->space, address + HEAD_SIZE, (const char *)bulletin + HEAD_SIZE,
                      size - HEAD_SIZE))
        return false;
    uint64_t head, *place = space_pointer(process->space, address, ACCESS_WRITE);
    memcpy(&head, bulletin, sizeof head);
    if (place)
        __atomic_store_n(place, head, __ATOMIC_RELEASE);
    return place;
}

void bulletin_update(struct process *process)
{
    struct process_profiling *state = &process->profiling;
    struct sonde_bulletin fresh;

    /* A vfork child reads its parent's. */
    if (!state->bulletin_address || process->is_borrowing || process->is_exiting)
        return;
    sonde_fill_bulletin(&state->core, &fresh);
    fresh.edition = state->bulletin.edition;
    user_clock_describe(&fresh);
    size_t size = (char *)&fresh.selection.rules[fresh.selection.count] - (char *)&fresh;
    if (state->bulletin_uid == state->core.uid && !memcmp(&fresh, &state->bulletin, size))
        return;
    fresh.edition++;
    if (publish(process, &fresh, size)) {
        memcpy(&state->bulletin, &fresh, size);
        state->bulletin_uid = state->core.uid;
    }
}

void bulletins_update(void)
{
    struct sonde_own_work work = sonde_begin_own_work();
    FOR_EACH_PROCESS(process)
        bulletin_update(process);
    sonde_end_own_work(work, 0);
}

void bulletin_begin(struct process *process, uintptr_t address)
{
    process->profiling.bulletin_address = address;
    process->profiling.bulletin.ticks_per_second = 0;
}

void bulletin_inherit(const struct process *parent, struct process *child)
{
    child->profiling.bulletin_address = parent->profiling.bulletin_address;
    child->profiling.bulletin_uid = parent->profiling.bulletin_uid;
    child->profiling.bulletin = parent->profiling.bulletin;
    bulletin_update(child);
}
