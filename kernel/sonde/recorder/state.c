/* The state lane: what gives addresses meaning, and writing it again when it may have been lost. */
#include "buffer.h"
#include "hook.h"

#if !SONDE_SAMPLES_ONLY

/*
 * Control is one call at a time, so a state writer needs no level of its own, and a CPU that the
 * core has no room for can use the first CPU's.
 */
void sonde_emit_state(const struct sonde_entry *entry, sonde_thread_id thread, uintptr_t among)
{
    const struct sonde_recording *only = sonde_core.restating;
    uintptr_t interrupts = sonde_port_mask_interrupts();
    unsigned cpu = sonde_this_cpu() < sonde_cpu_count() ? sonde_this_cpu() : 0;

#if SONDE_TASKS
    struct sonde_own_work work = sonde_begin_own_work();
    sonde_core.control.now = work.start;
    sonde_core.control.thread = thread;
#else
    sonde_core.control.now = sonde_now();
    (void)thread;
#endif
    SONDE_EACH_RECORDING(recording) {
        if (recording->is_on && (only ? recording == only : recording->member_bit & among))
            sonde_write_entry(&recording->cpus[cpu]->writers[SONDE_STATE_WRITER], entry);
    }
#if SONDE_TASKS
    sonde_end_own_work(work, sonde_core.machine->hook_ticks);
#endif
    sonde_port_restore_interrupts(interrupts);
}

/* A user's strings are for that user's recordings and root's. */
static void sonde_write_string(struct sonde_recording *recording, const struct sonde_string *string)
{
    const uint64_t fields[] = {string->index};
    const struct sonde_bytes_pair text = {{string->text, NULL}, {string->size, 0}};
    const struct sonde_entry entry = {SONDE_RECORD_STRING, 1, fields, NULL, &text};
    struct sonde_recording *outer = sonde_core.restating;

#if SONDE_SYSCALLS
    if (recording->is_unprivileged && string->owner != recording->owner &&
        string->owner != SONDE_ANY_USER)
        return;
#endif
    sonde_core.restating = recording;
    sonde_emit_state(&entry, 0, 0);
    sonde_core.restating = outer;
}

static void sonde_restate_strings(struct sonde_recording *recording)
{
    for (const struct sonde_string *string = sonde_core.strings; string; string = string->next)
        sonde_write_string(recording, string);
}

uint32_t sonde_link_string(struct sonde_string *string)
{
    sonde_core.restate_strings = sonde_restate_strings;
    string->next = sonde_core.strings;
    string->index = string->next ? string->next->index + 1 : 1;
    sonde_core.strings = string;
    SONDE_EACH_RECORDING(recording) {
        sonde_write_string(recording, string);
    }
    return string->index;
}

uint32_t sonde_add_string(struct sonde_string *string, const char *text)
{
    string->text = text;
    string->size = (uint32_t)sonde_text_size(text);
    string->owner = SONDE_ANY_USER;
    return sonde_link_string(string);
}

static SONDE_NOT_INLINED void sonde_mark_restatement(uint64_t is_end)
{
    const struct sonde_entry entry = {SONDE_RECORD_RESTATE, 1, &is_end, NULL, NULL};
    sonde_emit_state(&entry, 0, 0);
}

void sonde_restate(struct sonde_recording *recording, bool is_start)
{
    sonde_core.restating = recording;
    recording->has_lost_state = recording->has_drained = false;
    sonde_mark_restatement(0);
    sonde_restate_members(recording, is_start);
    if (sonde_core.restate_strings)
        sonde_core.restate_strings(recording);
#if SONDE_LATENCY
    if (sonde_core.list_names)
        sonde_core.list_names();
#endif
    sonde_mark_restatement(1);
    recording->state_chunks = 0;
    sonde_core.restating = NULL;
}

/*
 * A ring's state lane may hold half of the buffer, so a restatement after each quarter is always
 * still there. Elsewhere, state was lost only if the buffer was full: wait until some is drained.
 */
static bool sonde_needs_restating(const struct sonde_recording *recording)
{
    if (recording->options.mode == SONDE_RING)
        return recording->has_lost_state || recording->state_chunks > recording->slot_count / 4;
    return recording->has_lost_state && recording->has_drained;
}

void sonde_housekeep(void)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->is_on && sonde_needs_restating(recording))
            sonde_restate(recording, false);
        sonde_seal_full_chunks(recording);
    }
}

#endif
