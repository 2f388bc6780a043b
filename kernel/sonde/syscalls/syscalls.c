/* The profiling syscalls: each checks who asks and for what, then acts. */
#include "../tasks/latency.h"
#include "internal.h"

#if SONDE_SYSCALLS

/* What a pid names. Either may be NULL, but not both. */
struct sonde_target {
    struct sonde_process *process;
    struct sonde_recording *recording;
};

struct sonde_recording *sonde_recording_of(int32_t pid)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->is_for_syscalls && recording->pid == pid && pid != SONDE_NO_PID)
            return recording;
    }
    return NULL;
}

static int sonde_find_target(const struct sonde_process *caller, int32_t pid,
                             struct sonde_target *target)
{
    struct sonde_process *process = &sonde_core.kernel;

    if (pid != SONDE_SYSTEM_PID)
        for (process = process->next; process && process->pid != (uint32_t)pid;)
            process = process->next;
    target->process = process;
    target->recording = sonde_recording_of(pid);
    if (!process && !target->recording)
        return -SONDE_ESRCH;
    if (caller->uid == 0)
        return 0;
    if (target->recording)
        return target->recording->owner == caller->uid ? 0 : -SONDE_EPERM;
    return process->uid == caller->uid && !process->is_set_id ? 0 : -SONDE_EPERM;
}

int sonde_find(int32_t pid, struct sonde_recording **recording)
{
    struct sonde_target target;
    int error = sonde_find_target(sonde_current_task()->process, pid, &target);
    *recording = target.recording;
    return error ? error : target.recording ? 0 : -SONDE_EINVAL;
}

/* A longer struct than this kernel knows is fine if the rest is zero. */
static int sonde_copy_options(struct sonde_options *options, uintptr_t from)
{
    const uint32_t largest = 4096;
    uint32_t size;

    if (!sonde_port_copy_in(&size, from, sizeof size))
        return -SONDE_EFAULT;
    if (size < offsetof(struct sonde_options, buffer_size))
        return -SONDE_EINVAL;
    if (size > largest)
        return -SONDE_E2BIG;
    if (!sonde_port_copy_in(options, from, size < sizeof *options ? size : sizeof *options))
        return -SONDE_EFAULT;
    for (size_t at = sizeof *options; at < size; at++) {
        uint8_t byte;
        if (!sonde_port_copy_in(&byte, from + at, 1))
            return -SONDE_EFAULT;
        if (byte)
            return -SONDE_E2BIG;
    }
    return 0;
}

static int sonde_call_enable(struct sonde_process *caller, int32_t pid, uintptr_t mask,
                             const uintptr_t *user_options)
{
    struct sonde_options options;
    struct sonde_target target;

    sonde_clear(&options, sizeof options);
    options.event_mask = mask;
    int error = sonde_find_target(caller, pid, &target);
    if (!error && user_options)
        error = sonde_copy_options(&options, *user_options);
    if (error)
        return error;
    if (!target.process)
        return -SONDE_ESRCH;
    if (caller->uid != 0 && caller->uid != target.process->uid)
        return -SONDE_EPERM;
    return sonde_enable(caller, target.process, target.recording, &options);
}

static bool sonde_is_recorded(const struct sonde_process *process)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->is_on && (recording->member_bit & process->recordings))
            return true;
    }
    return false;
}

SONDE_INLINE void sonde_emit_user_heap_event(unsigned type, uintptr_t pointer, uintptr_t size,
                                             const struct sonde_registers *user)
{
    struct sonde_hook *hook = sonde_enter(type, SONDE_MASK(type));
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(type))
        SONDE_RECORD(out, writer, hook, type, type == SONDE_MALLOC ? 2 : 1, 0, user) {
            out = sonde_put_address(out, writer, SONDE_LAST_HEAP, pointer);
            if (type == SONDE_MALLOC)
                out = sonde_put_word(out, size);
        }
    sonde_leave(hook);
}

/* A program may tell of its own heap and its own progress, and of nothing else. */
static int sonde_call_event(const struct sonde_process *caller, uint32_t type, uintptr_t first,
                            uintptr_t second)
{
    bool is_malloc = type == SONDE_MASK(SONDE_MALLOC);
    struct sonde_registers user;

    if (!sonde_is_recorded(caller) || !sonde_port_user_registers(&user))
        return 0;
    if (is_malloc || type == SONDE_MASK(SONDE_FREE))
        sonde_emit_user_heap_event(is_malloc ? SONDE_MALLOC : SONDE_FREE,
                                   is_malloc ? second : first, first, &user);
#if SONDE_LATENCY
    else if (type == SONDE_PERF_OWN_LOCK && first <= SONDE_LOCK_STOPPED_WAITING)
        sonde_emit_user_lock((unsigned)first, second, &user);
#endif
    else if (type == SONDE_MASK(SONDE_SIGNPOST))
        sonde_emit_user_signpost(SONDE_INSTANT, (uint32_t)first, second, &user);
    else if (type == SONDE_PERF_SPAN_BEGIN || type == SONDE_PERF_SPAN_END)
        sonde_emit_user_signpost(type == SONDE_PERF_SPAN_END ? SONDE_SPAN_END : SONDE_SPAN_BEGIN,
                                 (uint32_t)first, second, &user);
    else
        return -SONDE_EINVAL;
    return 0;
}

struct sonde_user_buffer {
    uintptr_t address;
    size_t size, used;
    int error; /* why the last chunk was refused */
};

static bool sonde_copy_chunk_out(void *context, const struct sonde_chunk_header *header,
                                 const void *payload)
{
    struct sonde_user_buffer *buffer = (struct sonde_user_buffer *)context;
    uintptr_t to = buffer->address + buffer->used;

    buffer->error = -SONDE_EINVAL;
    if (sizeof *header + header->length > buffer->size - buffer->used)
        return false;
    buffer->error = -SONDE_EFAULT;
    if (!sonde_port_copy_out(to, header, sizeof *header) ||
        !sonde_port_copy_out(to + sizeof *header, payload, header->length))
        return false;
    buffer->used += sizeof *header + header->length;
    return true;
}

static intptr_t sonde_call_read(struct sonde_recording *recording, uintptr_t address, size_t size,
                                uint32_t flags)
{
    struct sonde_user_buffer buffer = {address, size, 0, 0};
    bool is_stream = recording->options.mode == SONDE_STREAM;

    if (flags & ~(SONDE_READ_NOW | SONDE_READ_IS_DUE))
        return -SONDE_EINVAL;
    if (recording->is_on && !is_stream && !(flags & SONDE_READ_NOW))
        return -SONDE_EAGAIN;
    enum sonde_drained drained = sonde_drain(recording, flags != 0, sonde_copy_chunk_out, &buffer);
    /* In a small buffer, it may be the open chunks of many CPUs that take the room. */
    if (is_stream && drained == SONDE_CAUGHT_UP &&
        sonde_buffer_pressure(recording) == SONDE_SLOW_DOWN)
        drained = sonde_drain(recording, true, sonde_copy_chunk_out, &buffer);
    if (buffer.used || drained == SONDE_ALL_READ)
        return (intptr_t)buffer.used;
    return drained == SONDE_SINK_REFUSED ? buffer.error : -SONDE_EAGAIN;
}

static int sonde_call_status(struct sonde_recording *recording, uintptr_t address)
{
    struct sonde_status status;
    const struct sonde_ledger_chunk *ledger;

    if (!sonde_port_copy_in(&status.size, address, sizeof status.size))
        return -SONDE_EFAULT;
    if (status.size > sizeof status)
        status.size = sizeof status;
    status.is_on = recording->is_on;
    status.event_mask = recording->mask;
    status.buffer_size = recording->options.buffer_size;
    status.events = status.dropped = 0;
    for (unsigned i = 0; (ledger = sonde_ledger_at(recording, i)); i++) {
        for (unsigned type = 0; type < SONDE_LEDGER_TYPES; type++) {
            uintptr_t count =
                sonde_is_event_type(type) ? SONDE_LOAD(ledger->counts[type], RELAXED) : 0;
            status.events += count;
            status.dropped += ledger == &recording->refused ? count : 0;
        }
    }
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++)
        for (unsigned i = 0; i < SONDE_WRITERS; i++)
            status.dropped += SONDE_LOAD(recording->cpus[cpu]->writers[i].dropped, RELAXED);
    return sonde_port_copy_out(address, &status, status.size) ? 0 : -SONDE_EFAULT;
}

static intptr_t sonde_call_on_recording(uintptr_t number, const uintptr_t *arguments)
{
    struct sonde_recording *recording;
    int error = sonde_find((int32_t)arguments[0], &recording);

    if (error)
        return number == SONDE_CALL_FREE_BUFFER && error == -SONDE_EINVAL ? 0 : error;
    if (number == SONDE_CALL_READ)
        return sonde_call_read(recording, arguments[1], arguments[2], (uint32_t)arguments[3]);
    if (number == SONDE_CALL_STATUS)
        return sonde_call_status(recording, arguments[1]);
#if SONDE_PROVIDERS
    if (number == SONDE_CALL_SELECT)
        return sonde_call_select(recording, arguments[1], arguments[2]);
#endif
    if (recording->is_on != (number == SONDE_CALL_DISABLE))
        return -SONDE_EINVAL;
    if (number == SONDE_CALL_DISABLE)
        sonde_stop(recording);
    else
        sonde_close(recording);
    return 0;
}

static intptr_t sonde_dispatch(uintptr_t number, const uintptr_t *arguments)
{
    struct sonde_process *caller = sonde_current_task()->process;

    switch (number) {
    case SONDE_CALL_ENABLE:
        return sonde_call_enable(caller, (int32_t)arguments[0], arguments[1], NULL);
    case SONDE_CALL_START:
        return sonde_call_enable(caller, (int32_t)arguments[0], 0, &arguments[1]);
    case SONDE_CALL_EVENT:
        return sonde_call_event(caller, (uint32_t)arguments[0], arguments[1], arguments[2]);
    case SONDE_CALL_REGISTER_STRING:
        return sonde_is_recorded(caller) ? sonde_register_string(caller, arguments[0], arguments[1])
                                         : 0;
#if SONDE_PROVIDERS
    case SONDE_CALL_PROVIDE:
        return sonde_call_provide(caller, (uint32_t)arguments[0], arguments[1]);
    case SONDE_CALL_SELECT:
#endif
    case SONDE_CALL_DISABLE:
    case SONDE_CALL_FREE_BUFFER:
    case SONDE_CALL_READ:
    case SONDE_CALL_STATUS:
        return sonde_call_on_recording(number, arguments);
    default:
        return -SONDE_ENOSYS;
    }
}

intptr_t sonde_call(uintptr_t number, const uintptr_t *arguments)
{
    if (number != SONDE_CALL_EVENT && number != SONDE_CALL_REGISTER_STRING &&
        (!SONDE_PROVIDERS || number != SONDE_CALL_PROVIDE))
        return sonde_dispatch(number, arguments);
    if (!sonde_wants(SONDE_MASK_STATE))
        return 0;

    /* A program makes these only for the profiler's sake. */
    struct sonde_own_work work = sonde_begin_own_work();
    intptr_t result = sonde_dispatch(number, arguments);
    sonde_end_own_work(work, sonde_core.machine->call_ticks);
    return result;
}

#endif
