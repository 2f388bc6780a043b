/* Context switches: their events, and the run time of the task that leaves. */
#include "run_time.h"

#if SONDE_TASKS

/* With no `leaving` registers, the stack starts at the hook's caller. */
SONDE_HOOK_BODY void sonde_emit_switch(const struct sonde_task *next, unsigned reason,
                                       const struct sonde_registers *leaving)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_CONTEXT_SWITCH);
    if (!hook)
        return;
#if SONDE_SELF_CHECK
    if (next == hook->task)
        sonde_core.trial.has_switched_late = true;
    else
        sonde_core.trial.has_switched_in_time = true;
#endif
    sonde_settle_run_time(hook);
    SONDE_EACH_WANTING(writer, hook, SONDE_MASK(SONDE_CONTEXT_SWITCH)) {
        sonde_thread_id id = (sonde_thread_id)next->id;
        bool follows = sonde_writer_has(writer, next);
        if (sonde_writer_has(writer, hook->task)) {
            SONDE_RECORD(out, writer, hook, SONDE_CONTEXT_SWITCH, 3, 0,
                         leaving ? leaving : SONDE_CALLER(hook)) {
                out = sonde_put_thread_id(out, id);
                *out++ = (uint8_t)((reason & SONDE_SWITCH_REASON) |
                                   (follows ? SONDE_SWITCH_FOLLOWED : 0));
                /* After a followed switch, the next records are that thread's. */
                if (follows)
                    writer->thread = id;
            }
        } else if (follows) {
            static const struct sonde_entry entry = {SONDE_RECORD_SWITCH_IN, 0, NULL, NULL, NULL};
            hook->thread = id;
            sonde_write_entry(writer, &entry);
            hook->thread = (sonde_thread_id)hook->task->id;
        }
    }
    sonde_leave(hook);
}

SONDE_FLAT void sonde_record_switch(struct sonde_task *next, enum sonde_switch_reason reason)
{
    sonde_emit_switch(next, reason, NULL);
}

SONDE_FLAT void sonde_record_switch_from(struct sonde_task *next, enum sonde_switch_reason reason,
                                         const struct sonde_registers *leaving)
{
    sonde_emit_switch(next, reason, leaving);
}

#endif
