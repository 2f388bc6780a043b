/* The hooks for wake-ups and priorities. Each goes to the recordings of its task. */
#include "latency.h"

#if SONDE_LATENCY

/* A waker outside the recording stands as the kernel. Neither it nor a handler has a stack. */
SONDE_FLAT void sonde_record_wakeup(const struct sonde_task *woken)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_WAKEUP);
    if (!hook)
        return;
    const struct sonde_interrupt_state *state = &sonde_cpu_of(hook)->interrupts;
    const struct sonde_handler *handler = state->depth ? &state->handlers[state->depth - 1] : NULL;
    SONDE_EACH_WANTING(writer, hook, SONDE_MASK(SONDE_WAKEUP)) {
        if (!sonde_writer_has(writer, woken))
            continue;
        bool has_waker = sonde_writer_has(writer, hook->task);
        hook->thread = has_waker ? (sonde_thread_id)hook->task->id : 0;
        SONDE_RECORD(out, writer, hook, SONDE_WAKEUP | SONDE_TAG_BYTES, (handler ? 3 : 2),
                     SONDE_NAME_ROOM, has_waker && !handler ? SONDE_CALLER(hook) : NULL) {
            out = sonde_put_thread_id(out, woken->id);
            if (handler)
                out = sonde_put_word(out, handler->number);
            out = sonde_put_name(out, handler ? handler->name : NULL);
        }
    }
    sonde_leave(hook);
}

void sonde_task_priority(struct sonde_task *task, int32_t priority)
{
    const uint32_t mask = sonde_mask_of(SONDE_PRIORITY);
    struct sonde_hook *hook;

    SONDE_STORE(task->priority, priority, RELAXED);
    SONDE_STORE(task->has_priority, true, RELEASE);
    if (!sonde_wants(mask) || !(hook = SONDE_ENTER(SONDE_PRIORITY)))
        return;
    hook->thread = (sonde_thread_id)task->id;
    SONDE_EACH_WANTING(writer, hook, mask)
        if (sonde_writer_has(writer, task))
            SONDE_RECORD(out, writer, hook, SONDE_PRIORITY, 1, 0, SONDE_NO_REGISTERS)
                out = sonde_put_difference(out, (uintptr_t)(intptr_t)priority, 0);
    sonde_leave(hook);
}

void sonde_restate_priority(const struct sonde_task *task)
{
    const struct sonde_recording *recording = sonde_core.restating;
    if (!recording || !(recording->mask & sonde_mask_of(SONDE_PRIORITY)) ||
        !SONDE_LOAD(task->has_priority, ACQUIRE))
        return;
    const uint64_t field = sonde_zigzag((uintptr_t)(intptr_t)SONDE_LOAD(task->priority, RELAXED));
    const struct sonde_entry entry = {SONDE_PRIORITY, 1, &field, NULL, NULL};
    sonde_emit_state(&entry, (sonde_thread_id)task->id, 0);
}

#endif
