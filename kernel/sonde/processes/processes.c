/* Processes and their mappings. */
#include "internal.h"

#if SONDE_PROCESSES

/* An event about a process belongs to the thread that caused it, if that is one of its own. */
static uint64_t sonde_acting_thread(const struct sonde_process *process)
{
    const struct sonde_task *task = sonde_current_task();
    if (task->process == process && !sonde_core.restating)
        return task->id;
    return (uint64_t)process->pid << 32 | process->pid;
}

static void sonde_write_process(const struct sonde_process *process, unsigned type, unsigned flags,
                                const struct sonde_registers *caller, uintptr_t among)
{
    const uint64_t fields[] = {flags, process->parent_pid};
    const char *name = process->executable;
    const struct sonde_bytes_pair bytes = {{name, NULL}, {sonde_text_size(name), 0}};
    const struct sonde_entry entry = {type, type == SONDE_PROCESS_CREATE ? 2u : 1u, fields, caller,
                                      &bytes};
    sonde_emit_state(&entry, sonde_acting_thread(process), among);
}

void sonde_restate_process(const struct sonde_process *process, bool is_start)
{
    sonde_write_process(process, SONDE_PROCESS_CREATE, SONDE_RESTATED, NULL, 0);
    sonde_restate_tasks(process, is_start);
}

void sonde_restate_members(struct sonde_recording *recording, bool is_start)
{
    sonde_port_list_mappings(NULL);
    SONDE_EACH_MEMBER(process, recording) {
        sonde_restate_process(process, is_start);
        if (process != &sonde_core.kernel)
            sonde_port_list_mappings(process);
    }
}

SONDE_NOT_INLINED void sonde_process_create(struct sonde_process *process,
                                            const struct sonde_process *parent, uint32_t pid,
                                            const char *executable)
{
    if (!parent)
        parent = &sonde_core.kernel;
    process->recordings = parent->recordings;
    process->code_start = parent->code_start;
    process->code_size = parent->code_size;
    process->pid = pid;
    process->parent_pid = parent->pid;
    process->uid = parent->uid;
    process->is_set_id = parent->is_set_id;
    process->holds_strings = parent->holds_strings;
    process->executable = executable;
    process->tasks = NULL;
    SONDE_LINK(process, &sonde_core.kernel.next);
#if SONDE_SYSCALLS
    sonde_follow_create(process);
#endif

    if (sonde_wants(SONDE_MASK_STATE)) {
        sonde_write_process(process, SONDE_PROCESS_CREATE, 0, SONDE_CONTROL_CALLER(),
                            process->recordings);
    }
}

SONDE_NOT_INLINED void sonde_process_exec(struct sonde_process *process, const char *executable,
                                          bool is_set_id)
{
    uintptr_t leaving = 0;

    process->executable = executable;
    process->is_set_id = is_set_id;
    process->holds_strings = false;
    SONDE_STORE(process->code_size, 0, RELAXED);
#if SONDE_SYSCALLS
    leaving = sonde_follow_exec(process);
    if (leaving) {
        sonde_write_process(process, SONDE_PROCESS_EXEC, SONDE_UNFOLLOWED, NULL, leaving);
        sonde_unfollow(process, leaving);
    }
#endif
    if (sonde_wants(SONDE_MASK_STATE))
        sonde_write_process(process, SONDE_PROCESS_EXEC, 0, SONDE_CONTROL_CALLER(),
                            process->recordings & ~leaving);
}

void sonde_process_set_user(struct sonde_process *process, uint32_t uid, bool has_other_id)
{
    process->uid = uid;
    process->is_set_id |= has_other_id;
}

SONDE_NOT_INLINED void sonde_process_exit(struct sonde_process *process, int status,
                                          const char *directory)
{
    if (sonde_wants(SONDE_MASK_STATE)) {
        const uint64_t fields[] = {(unsigned)status};
        const struct sonde_entry entry = {SONDE_PROCESS_EXIT, 1, fields, SONDE_CONTROL_CALLER(),
                                          NULL};
        sonde_emit_state(&entry, sonde_acting_thread(process), process->recordings);
    }
    SONDE_UNLINK(process);
#if SONDE_SYSCALLS
    sonde_follow_exit(process, directory);
#endif
    (void)directory;
    sonde_housekeep();
}

/* Keeps one range around all the code, which tells return addresses from other stack words. */
static void sonde_cover_code(uintptr_t *start, uintptr_t *size, const struct sonde_mapping *mapping)
{
    uintptr_t low = mapping->start, high = low + mapping->size;
    if (*size && *start < low)
        low = *start;
    if (*size && *start + *size > high)
        high = *start + *size;
    SONDE_STORE(*start, low, RELAXED);
    SONDE_STORE(*size, high - low, RELAXED);
}

static void sonde_write_mapping_event(const struct sonde_process *process,
                                      const struct sonde_entry *entry)
{
    if (process) {
        sonde_emit_state(entry, sonde_acting_thread(process), process->recordings);
        return;
    }
    /* The kernel's mappings are for every recording that may know its addresses. */
    uintptr_t among = 0;
    SONDE_EACH_RECORDING(recording) {
        among |= recording->is_unprivileged ? 0 : recording->member_bit;
    }
    if (!sonde_core.restating || !sonde_core.restating->is_unprivileged)
        sonde_emit_state(entry, 0, among);
}

SONDE_NOT_INLINED void sonde_mmap(struct sonde_process *process,
                                  const struct sonde_mapping *mapping)
{
    bool is_restated = sonde_core.restating != NULL;
    size_t id_size = mapping->build_id_size <= SONDE_MAX_BUILD_ID ? mapping->build_id_size : 0;
    const uint64_t fields[] = {(unsigned)((is_restated ? SONDE_RESTATED : 0) |
                                          (process ? 0 : SONDE_IN_KERNEL) |
                                          (mapping->is_executable ? SONDE_EXECUTABLE : 0)),
                               mapping->start, mapping->size, mapping->offset, id_size};
    const struct sonde_bytes_pair bytes = {{mapping->build_id, mapping->name},
                                           {id_size, sonde_text_size(mapping->name)}};
    const struct sonde_entry entry = {SONDE_MMAP, SONDE_COUNT_OF(fields), fields,
                                      is_restated ? NULL : SONDE_CONTROL_CALLER(), &bytes};

    if (mapping->is_executable && process)
        sonde_cover_code(&process->code_start, &process->code_size, mapping);
    else if (mapping->is_executable && sonde_core.code_size)
        sonde_cover_code(&sonde_core.code_start, &sonde_core.code_size, mapping);
    sonde_write_mapping_event(process, &entry);
}

SONDE_NOT_INLINED void sonde_munmap(struct sonde_process *process, uintptr_t start, uintptr_t size)
{
    const uint64_t fields[] = {process ? 0u : (unsigned)SONDE_IN_KERNEL, start, size};
    const struct sonde_entry entry = {SONDE_MUNMAP, SONDE_COUNT_OF(fields), fields,
                                      SONDE_CONTROL_CALLER(), NULL};

    sonde_write_mapping_event(process, &entry);
}

#endif
