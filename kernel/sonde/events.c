/* The hooks for ordinary events. The frequent ones each have the event's path compiled in. */
#include "shortcut.h"

#if !SONDE_SAMPLES_ONLY

static SONDE_NOT_INLINED void sonde_emit_two(unsigned type, unsigned field_count, uint64_t first,
                                             uint64_t second,
                                             const struct sonde_registers *registers)
{
    const uint64_t fields[] = {first, second};
    const struct sonde_entry entry = {type, field_count, fields, registers, NULL};
    sonde_emit(&entry);
}

/* An event of one or two fields, which the mask bit of `selector` turns on. */
SONDE_HOT void sonde_emit_often(unsigned selector, unsigned type, unsigned field_count,
                                uint64_t first, uint64_t second,
                                const struct sonde_registers *registers)
{
#if SONDE_SHORTCUTS
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_registers copy;
    struct sonde_visit visit;
    struct sonde_station *station = sonde_enter_shortcut(&visit, selector);

    if (station &&
        sonde_append_shortly(station, &visit, type, field_count, first, second, 0, registers)) {
        sonde_leave(&visit, sonde_core.hook_ticks);
        sonde_port_restore_interrupts(interrupts);
        return;
    }
    sonde_port_restore_interrupts(interrupts);
    /* A copy, so that the hook's own registers need no place in memory. */
    if (registers) {
        sonde_copy_registers(&copy, registers);
        registers = &copy;
    }
#endif
    (void)selector;
    sonde_emit_two(type, field_count, first, second, registers);
}

SONDE_NOT_INLINED void sonde_record_kmalloc(const void *pointer, size_t size)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_often(SONDE_KMALLOC, SONDE_KMALLOC, 2, (uintptr_t)pointer, size, &caller);
}

SONDE_NOT_INLINED void sonde_record_kfree(const void *pointer, size_t size)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_often(SONDE_KFREE, SONDE_KFREE, 2, (uintptr_t)pointer, size, &caller);
}

void sonde_record_page_fault(const struct sonde_registers *faulting, uintptr_t address,
                             enum sonde_access access)
{
    sonde_emit_often(SONDE_PAGE_FAULT, SONDE_PAGE_FAULT, 2, address, access & 3, faulting);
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
void sonde_record_user_fault(uintptr_t address, enum sonde_access access)
{
    struct sonde_registers user;
    if (sonde_port_user_registers(&user))
        sonde_emit_often(SONDE_PAGE_FAULT, SONDE_PAGE_FAULT, 2, address, access & 3, &user);
}

void sonde_record_syscall(uintptr_t number)
{
    struct sonde_registers user;
    if (sonde_port_user_registers(&user))
        sonde_emit_often(SONDE_SYSCALL, SONDE_SYSCALL, 1, number, 0, &user);
}

void sonde_record_syscall_exit(intptr_t result)
{
    sonde_emit_often(SONDE_SYSCALL, SONDE_RECORD_SYSCALL_EXIT, 1, sonde_zigzag((uintptr_t)result),
                     0, NULL);
}
#endif

#endif
