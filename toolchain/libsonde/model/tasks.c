/* Follows processes and threads through their lives. Each walk meets them again in the same order,
 * whatever types it leaves out, because only process and thread events start a new life. */
#include "model/profile.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_INHERITED_RANGES = 1 << 23,
    MOST_THREADS = 1 << 21
};

/* For a process whose program the recording does not name. */
static const char *default_name(struct sonde_profile *profile, int64_t pid)
{
    char name[32] = "kernel";
    if (pid != 0)
        snprintf(name, sizeof name, "pid:%" PRId64, pid);
    return sonde_keep_text(profile, name, strlen(name));
}

struct model_process *sonde_add_process(struct sonde_profile *profile, int64_t pid)
{
    struct model_process *process = sonde_arena_allocate(&profile->arena, sizeof *process);
    process->shown = (struct sonde_profile_process){
        .index = (uint32_t)profile->processes.count,
        .pid = pid,
        .name = default_name(profile, pid),
        .executable = profile->empty,
        .start_ns = UINT64_MAX,
    };
    SONDE_APPEND(profile->processes, process);
    return process;
}

struct model_thread *sonde_add_thread(struct sonde_profile *profile, struct model_process *process,
                                      int64_t tid)
{
    /* Past the limit reading ends, but the record in hand still needs its thread. */
    (void)sonde_has_room(profile, profile->threads.count, MOST_THREADS, "threads");
    struct model_thread *thread = sonde_arena_allocate(&profile->arena, sizeof *thread);
    thread->shown = (struct sonde_profile_thread){
        .index = (uint32_t)profile->threads.count,
        .tid = tid,
        .name = profile->empty,
        .process = &process->shown,
        .start_ns = UINT64_MAX,
        .counters = thread->counters,
    };
    SONDE_APPEND(profile->threads, thread);
    return thread;
}

/* The maps hold an index plus one. */
static struct model_process *present_process(struct sonde_profile *profile, uint64_t pid)
{
    uint64_t *present = sonde_map_at(&profile->walk.processes, pid);
    if (*present == 0) {
        uint64_t *first = sonde_map_at(&profile->first_processes, pid);
        if (*first == 0)
            *first = sonde_add_process(profile, (int64_t)pid)->shown.index + 1;
        *present = *first;
        profile->processes.items[*present - 1]->now.command = default_name(profile, (int64_t)pid);
    }
    return profile->processes.items[*present - 1];
}

static void release_space(struct sonde_profile *profile, struct model_process *process)
{
    struct model_space *space = sonde_space_of(profile, process);
    free(space->ranges.items);
    space->ranges.items = NULL;
    space->ranges.capacity = 0;
    sonde_space_distrust(space);
    profile->walk.inherited_ranges -= process->now.inherited_ranges;
    process->now.inherited_ranges = 0;
}

static void inherit_space(struct sonde_profile *profile, struct model_process *child,
                          struct model_process *parent)
{
    const struct model_space *space = sonde_space_of(profile, parent);
    release_space(profile, child);
    if (profile->walk.inherited_ranges + space->ranges.count > MOST_INHERITED_RANGES) {
        sonde_profile_warn(profile,
                           "its processes have over %d mappings at once, which is the limit; "
                           "addresses in the rest are unresolved",
                           MOST_INHERITED_RANGES);
        return;
    }
    profile->walk.inherited_ranges += child->now.inherited_ranges = space->ranges.count;
    sonde_space_inherit(&child->now.space, space);
}

static void end_process(struct sonde_profile *profile, struct model_process *process,
                        int64_t status)
{
    struct model_process **oldest = &profile->walk.exited[profile->walk.exits++ % MODEL_LINGERING];
    if (profile->walk.exits > MODEL_LINGERING)
        release_space(profile, *oldest);
    *oldest = process;
    process->now.has_exited = process->shown.has_exited = true;
    process->shown.exit_status = status;
}

static struct model_process *reuse_pid(struct sonde_profile *profile, struct model_process *old)
{
    if (!old->next_life)
        old->next_life = sonde_add_process(profile, old->shown.pid);
    *sonde_map_at(&profile->walk.processes, (uint64_t)old->shown.pid) =
        old->next_life->shown.index + 1;
    old->next_life->now.command = default_name(profile, old->shown.pid);
    release_space(profile, old);
    return old->next_life;
}

static struct model_thread *present_thread(struct sonde_profile *profile,
                                           struct model_process *process, uint64_t tid, bool is_new)
{
    uint64_t key = tid ^ sonde_hash_number(process->shown.index + 1);
    uint64_t *present = sonde_map_at(&profile->walk.threads, key);
    if (*present == 0) {
        uint64_t *first = sonde_map_at(&profile->first_threads, key);
        if (*first == 0)
            *first = sonde_add_thread(profile, process, (int64_t)tid)->shown.index + 1;
        *present = *first;
    }
    struct model_thread *thread = profile->threads.items[*present - 1];
    if (!is_new || !thread->now.has_exited)
        return thread;
    if (!thread->next_life)
        thread->next_life = sonde_add_thread(profile, process, (int64_t)tid);
    *present = thread->next_life->shown.index + 1;
    return thread->next_life;
}

static void name_process(struct sonde_profile *profile, struct model_process *process,
                         const char *executable)
{
    if (!executable || !*executable)
        return;
    process->now.command = sonde_file_name(profile, executable);
    if (!profile->survey.is_done) {
        process->shown.executable = executable;
        process->shown.name = process->now.command;
    }
}

/* While state is being lost, what does get through may be overtaken by something that does not. */
static bool is_amid_loss(const struct sonde_profile *profile, const struct sonde_record *record)
{
    return record->time_ns < profile->walk.lost_until_ns;
}

static struct model_process *create_process(struct sonde_profile *profile,
                                            const struct sonde_record *record)
{
    bool is_restated = sonde_field(record, SONDE_AT_FLAGS) & SONDE_RESTATED;
    struct model_process *process = present_process(profile, record->pid), *parent = NULL;
    if (process->now.has_exited || (process->now.was_created && !is_restated))
        process = reuse_pid(profile, process);
    const uint64_t *parent_number =
        sonde_map_find(&profile->walk.processes, sonde_field(record, SONDE_AT_PARENT));
    if (parent_number && profile->processes.items[*parent_number - 1] != process)
        parent = profile->processes.items[*parent_number - 1];
    if (parent && !profile->survey.is_done && !process->now.was_created &&
        parent->shown.index < process->shown.index && parent->shown.pid != 0)
        process->shown.parent = &parent->shown;
    process->now.was_created = true;

    const char *executable = sonde_keep_text(profile, record->text.bytes, record->text.size);
    struct model_space *space = sonde_space_of(profile, process);
    if (parent && !is_restated) {
        inherit_space(profile, process, parent);
        executable = *executable ? executable : space->executable;
    }
    /* Mappings that have been followed without loss are right already, so a restatement need not
     * leave the samples of other CPUs without any meanwhile. */
    if (!is_amid_loss(profile, record) &&
        (is_restated ? space->is_doubtful || space->executable != executable
                     : space->ranges.count == 0 && !space->is_doubtful))
        sonde_space_restart(space, executable);
    name_process(profile, process, executable);
    return process;
}

static void change_space(struct sonde_profile *profile, struct model_process *process,
                         const struct sonde_record *record)
{
    struct model_mapping *mapping =
        record->type == SONDE_MMAP ? sonde_intern_mapping(profile, record) : NULL;
    bool is_kernel = sonde_field(record, SONDE_AT_FLAGS) & SONDE_IN_KERNEL;
    if (!sonde_space_map(sonde_space_of(profile, is_kernel ? NULL : process),
                         sonde_field(record, SONDE_AT_MAP_START),
                         sonde_field(record, SONDE_AT_MAP_SIZE),
                         is_amid_loss(profile, record) ? NULL : mapping))
        sonde_profile_warn(profile,
                           "a process has over %d mappings, which is the limit; "
                           "addresses in the rest are unresolved",
                           MODEL_MOST_RANGES);
}

static void change_state(struct sonde_profile *profile, struct model_thread *thread,
                         const struct sonde_record *record)
{
    struct model_process *process = model_process_of(thread);
    const char *text = sonde_keep_text(profile, record->text.bytes, record->text.size);
    switch (record->type) {
    case SONDE_MMAP:
    case SONDE_MUNMAP:
        change_space(profile, process, record);
        break;
    case SONDE_PROCESS_EXEC:
        if (!is_amid_loss(profile, record))
            sonde_space_restart(sonde_space_of(profile, process), text);
        name_process(profile, process, text);
        break;
    case SONDE_PROCESS_EXIT:
        end_process(profile, process, (int64_t)sonde_field(record, SONDE_AT_STATUS));
        break;
    case SONDE_THREAD_CREATE:
        if (*text && !profile->survey.is_done)
            thread->shown.name = text;
        break;
    case SONDE_THREAD_EXIT:
        thread->now.has_exited = true;
        break;
    default:
        break;
    }
}

static void note_loss(struct model_walk *walk, const struct sonde_record *mark)
{
    uint64_t type = sonde_field(mark, SONDE_AT_LOST_TYPE);
    if (type < SONDE_MMAP || type > SONDE_PROCESS_EXIT)
        return;
    uint64_t end_ns = mark->time_ns + sonde_field(mark, SONDE_AT_LOST_DURATION);
    walk->lost_until_ns = SONDE_MAX(walk->lost_until_ns, end_ns);
    walk->losses++;
}

static void free_names(void *names)
{
    sonde_map_free(names);
}

static void note_name(struct sonde_profile *profile, const struct sonde_record *mark)
{
    uint64_t kind = sonde_field(mark, SONDE_AT_NAME_KIND);
    if (kind >= SONDE_NAME_KINDS || mark->text.size == 0)
        return;
    struct sonde_map *names = &profile->port_names[kind];
    if (!names->entries)
        sonde_profile_own(profile, names, free_names);
    *sonde_map_at(names, sonde_field(mark, SONDE_AT_NAME_NUMBER)) =
        (uintptr_t)sonde_keep_text(profile, mark->text.bytes, mark->text.size);
}

struct model_thread *sonde_follow_record(struct sonde_profile *profile,
                                         const struct sonde_record *record)
{
    if (record->type == SONDE_RECORD_LOST) {
        note_loss(&profile->walk, record);
        return profile->threads.count > 0 ? profile->threads.items[0] : NULL;
    }
    if (record->type >= SONDE_RECORD_ENDING && record->type <= SONDE_RECORD_LAST_FRAME)
        return NULL;
    if (record->type == SONDE_RECORD_NAME) {
        note_name(profile, record);
        return NULL;
    }
    bool is_state = SONDE_SET_OF(record->type) & SONDE_MASK_STATE;
    struct model_thread *thread = profile->walk.last_thread;
    if (!is_state && thread && (uint64_t)thread->shown.tid == record->tid &&
        (uint64_t)thread->shown.process->pid == record->pid)
        return thread;

    struct model_process *process = record->type == SONDE_PROCESS_CREATE
                                        ? create_process(profile, record)
                                        : present_process(profile, record->pid);
    thread = present_thread(profile, process, record->tid, record->type == SONDE_THREAD_CREATE);
    if (is_state)
        change_state(profile, thread, record);
    return profile->walk.last_thread = thread;
}

void sonde_reset_tasks(struct sonde_profile *profile)
{
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct model_process *process = profile->processes.items[i];
        free(process->now.space.ranges.items);
        memset(&process->now, 0, sizeof process->now);
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct model_thread *thread = profile->threads.items[i];
        free(thread->now.spans.items);
        memset(&thread->now, 0, sizeof thread->now);
    }
    struct model_walk *walk = &profile->walk;
    sonde_map_free(&walk->processes);
    sonde_map_free(&walk->threads);
    free(walk->kernel_space.ranges.items);
    walk->kernel_space = (struct model_space){0};
    walk->last_thread = NULL;
    walk->losses = walk->lost_until_ns = walk->exits = walk->inherited_ranges = 0;
}
