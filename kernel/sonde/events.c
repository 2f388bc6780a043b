/* The hooks for ordinary events. The frequent ones each have the event's path compiled in. */
#include "append.h"

#if !SONDE_SAMPLES_ONLY

void sonde_emit(const struct sonde_entry *entry)
{
    sonde_deliver(entry);
}

SONDE_HOT void sonde_emit_heap_event(unsigned type, const struct sonde_registers *caller,
                                     const void *pointer, size_t size)
{
    const uint64_t fields[] = {(uintptr_t)pointer, size};
    const struct sonde_entry entry = {type, 2, fields, caller, NULL};
    SONDE_EMIT_OFTEN(&entry);
}

SONDE_NOT_INLINED void sonde_record_kmalloc(const void *pointer, size_t size)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_heap_event(SONDE_KMALLOC, &caller, pointer, size);
}

SONDE_NOT_INLINED void sonde_record_kfree(const void *pointer, size_t size)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_heap_event(SONDE_KFREE, &caller, pointer, size);
}

void sonde_record_page_fault(const struct sonde_registers *faulting, uintptr_t address,
                             enum sonde_access access)
{
    const uint64_t fields[] = {address, (uint64_t)access};
    const struct sonde_entry entry = {SONDE_PAGE_FAULT, 2, fields, faulting, NULL};
    SONDE_EMIT_OFTEN(&entry);
}

void sonde_emit_signpost(const struct sonde_registers *registers, enum sonde_signpost_kind kind,
                         uint32_t string, uintptr_t argument)
{
    uint64_t fields[5];
    struct sonde_entry entry = {SONDE_SIGNPOST, 3, fields, registers, NULL};

    fields[0] = string;
    fields[1] = argument;
    fields[2] = (uint64_t)kind;
#if SONDE_TASKS
    if (kind != SONDE_INSTANT) {
        sonde_read_run_time(sonde_current_task(), &fields[3], &fields[4]);
        entry.field_count = 5;
    }
#endif
    sonde_emit(&entry);
}

SONDE_NOT_INLINED void sonde_record_signpost(enum sonde_signpost_kind kind, uint32_t string,
                                             uintptr_t argument)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_signpost(&caller, kind, string, argument);
}

SONDE_NOT_INLINED void sonde_record_filesystem(const struct sonde_file_call *call)
{
    const uint64_t fields[] = {
        (uint64_t)call->operation,
        sonde_now() - call->start,
        sonde_zigzag((uintptr_t)call->result),
        sonde_zigzag((uintptr_t)(intptr_t)call->fd),
        sonde_zigzag((uintptr_t)(intptr_t)call->directory_fd),
        call->options,
        call->mode,
        call->offset,
        call->size,
        call->buffer,
    };
    const struct sonde_bytes_pair path = {{call->path, NULL}, {sonde_text_size(call->path), 0}};
    struct sonde_registers caller;
    const struct sonde_entry entry = {SONDE_FILESYSTEM, SONDE_COUNT_OF(fields), fields, &caller,
                                      &path};
    SONDE_FIND_CALLER(caller);
    sonde_emit(&entry);
}

#if SONDE_PROCESSES
void sonde_record_syscall(uintptr_t number)
{
    const uint64_t fields[] = {number};
    struct sonde_registers user;
    if (!sonde_port_user_registers(&user))
        return;
    const struct sonde_entry entry = {SONDE_SYSCALL, 1, fields, &user, NULL};
    SONDE_EMIT_OFTEN(&entry);
}

void sonde_record_syscall_exit(intptr_t result)
{
    const uint64_t fields[] = {sonde_zigzag((uintptr_t)result)};
    const struct sonde_entry entry = {SONDE_RECORD_SYSCALL_EXIT, 1, fields, NULL, NULL};
    SONDE_EMIT_OFTEN(&entry);
}
#endif

#endif
