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

/* An event of two fields, by the short path if it can. The copy keeps `registers` out of memory. */
SONDE_HOT void sonde_emit_often(unsigned type, uint64_t first, uint64_t second,
                                const struct sonde_registers *registers)
{
#if SONDE_SHORTCUTS
    struct sonde_writer *writer = sonde_enter_shortcut(type);
    if (writer) {
        uint8_t *out = sonde_begin_shortly(writer, sonde_read_clock(), type, true, 2, first);
        sonde_end_shortly_at(sonde_put_short_varint(out, second), writer, registers);
        return;
    }
#endif
    struct sonde_registers copy;
    sonde_copy_registers(&copy, registers);
    sonde_emit_two(type, 2, first, second, &copy);
}

SONDE_NOT_INLINED void sonde_record_kmalloc(const void *pointer, size_t size)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_often(SONDE_KMALLOC, (uintptr_t)pointer, size, &caller);
}

SONDE_NOT_INLINED void sonde_record_kfree(const void *pointer, size_t size)
{
    struct sonde_registers caller;
    SONDE_FIND_CALLER(caller);
    sonde_emit_often(SONDE_KFREE, (uintptr_t)pointer, size, &caller);
}

void sonde_record_page_fault(const struct sonde_registers *faulting, uintptr_t address,
                             enum sonde_access access)
{
    sonde_emit_often(SONDE_PAGE_FAULT, address, (uint64_t)access, faulting);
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
static SONDE_NOT_INLINED void sonde_emit_from_user(uint64_t first, unsigned second, unsigned type,
                                                   unsigned field_count)
{
    struct sonde_registers user;
    sonde_emit_two(type, field_count, first, second,
                   sonde_port_user_registers(&user) ? &user : NULL);
}

/* The same from the current task's user registers. Any second field is below 128. */
SONDE_HOT void sonde_emit_often_from_user(unsigned type, unsigned field_count, uint64_t first,
                                          unsigned second)
{
#if SONDE_SHORTCUTS
    struct sonde_writer *writer = sonde_enter_shortcut(type);
    if (writer) {
        struct sonde_registers user;
        uint8_t *out =
            sonde_begin_shortly(writer, sonde_read_clock(), type, true, field_count, first);
        if (field_count > 1)
            *out++ = (uint8_t)second;
        if (SONDE_RARELY(!writer->stack_tag || !sonde_port_user_registers(&user))) {
            *out = 0; /* a stack of no parts */
            sonde_end_shortly(out + (writer->stack_tag != 0), writer);
        } else {
            sonde_end_with_user_stack(out, writer, user.pc, sonde_hint_source(&user),
                                      sonde_first_fp(&user, true));
        }
        return;
    }
#endif
    sonde_emit_from_user(first, second, type, field_count);
}

void sonde_record_user_fault(uintptr_t address, enum sonde_access access)
{
    sonde_emit_often_from_user(SONDE_PAGE_FAULT, 2, address, access & 3);
}

void sonde_record_syscall(uintptr_t number)
{
    sonde_emit_often_from_user(SONDE_SYSCALL, 1, number, 0);
}

void sonde_record_syscall_exit(intptr_t result)
{
    uint64_t field = sonde_zigzag((uintptr_t)result);
#if SONDE_SHORTCUTS
    struct sonde_writer *writer = sonde_enter_shortcut(SONDE_SYSCALL);
    if (writer) {
        sonde_end_shortly(sonde_begin_shortly(writer, sonde_read_clock(), SONDE_RECORD_SYSCALL_EXIT,
                                              false, 1, field),
                          writer);
        return;
    }
#endif
    sonde_emit_two(SONDE_RECORD_SYSCALL_EXIT, 1, field, 0, NULL);
}
#endif

#endif
