/* Counts are kept in the thread until it asks to read them, and from then on in a page it sees. */
#include "profiling/counters.h"

#include "files/file.h"
#include "memory/memory.h"

void counters_begin(struct thread *thread)
{
    thread->profiling.counts = &thread->profiling.own_counts;
    thread->profiling.own_counts.has_pmu = has_pmu;
}

static void move_counts(struct thread_profiling *state, struct sonde_counts *to)
{
    *to = *state->counts;
    __atomic_store_n(&state->counts, to, __ATOMIC_RELEASE);
    pmu_allow(to != &state->own_counts);
}

static long map_page(struct thread_profiling *state, struct file *file)
{
    struct address_space *space = current_process()->space;
    uintptr_t start = space_find_gap(space, PAGE_SIZE);
    const struct mapping mapping = {
        .start = start,
        .end = start + PAGE_SIZE,
        .protection = PROT_READ,
        .is_shared = true,
        .file = file,
        .path = file->path,
    };
    if (!start || inode_resize(file->inode, PAGE_SIZE))
        return -ENOMEM;
    void *page = inode_page(file->inode, 0, true);
    if (!page)
        return -ENOMEM;
    if (space_map(space, &mapping)) {
        page_release(page);
        return -ENOMEM;
    }
    /* So that the first reading counts no fault of its own. */
    space_fault(space, start, ACCESS_READ);
    state->counts_file = file_share(file);
    state->counts_address = start;
    move_counts(state, page);
    return (long)start;
}

static bool is_mapped(const struct thread_profiling *state)
{
    const struct mapping *mapping = space_find(current_process()->space, state->counts_address);
    return mapping && mapping->file == state->counts_file;
}

long counters_open(void)
{
    struct thread_profiling *state = &current_thread()->profiling;
    if (state->counts_file && is_mapped(state))
        return (long)state->counts_address;
    counters_close();
    struct file *file = file_create_unnamed("[counters]", S_IFREG, O_RDONLY);
    if (!file)
        return -ENOMEM;
    long result = map_page(state, file);
    file_release(file);
    return result;
}

void counters_close(void)
{
    struct thread_profiling *state = &current_thread()->profiling;
    void *page = state->counts;
    if (!state->counts_file)
        return;
    if (is_mapped(state))
        space_unmap(current_process()->space, state->counts_address,
                    state->counts_address + PAGE_SIZE);
    move_counts(state, &state->own_counts);
    page_release(page);
    file_release(state->counts_file);
    state->counts_file = NULL;
}

unsigned sonde_port_counters(const struct sonde_task *task, uint64_t values[SONDE_MAX_COUNTERS])
{
    /* The idle threads share a task. */
    if (!task->id)
        return 0;
    const struct sonde_counts *counts =
        LIST_ITEM(task, struct thread, profiling.own_task)->profiling.counts;
    unsigned count = 0;
    values[count++] = counts->switches;
    values[count++] = counts->faults;
    values[count++] = counts->syscalls;
    if (has_pmu) {
        values[count++] = counts->instructions;
        values[count++] = counts->cycles;
    }
    return count;
}
