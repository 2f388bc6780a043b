/* The state lane: what gives addresses meaning, and writing it again when it may have been lost. */
#include "visit.h"

#if !SONDE_SAMPLES_ONLY

void sonde_emit_state(const struct sonde_entry *entry, uint64_t thread, uintptr_t among)
{
    const struct sonde_recording *only = sonde_core.restating;
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        struct sonde_writer *writer = &station->writers[SONDE_STATE_WRITER];
        if (only ? writer->recording != only : !(station->member_bit & among))
            continue;
        if (visit.level)
            sonde_refuse(station, entry->type);
        else
            sonde_append(writer, entry, thread, visit.now);
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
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

uint32_t sonde_link_string(struct sonde_string *string)
{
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

static void sonde_mark_restatement(uint64_t is_end)
{
    const struct sonde_entry entry = {SONDE_RECORD_RESTATE, 1, &is_end, NULL, NULL};
    sonde_emit_state(&entry, 0, 0);
}

void sonde_restate(struct sonde_recording *recording, bool is_start)
{
    sonde_core.restating = recording;
    SONDE_STORE(recording->lost_state, 0, RELAXED);
    sonde_mark_restatement(0);
#if SONDE_PROCESSES
    sonde_port_list_mappings(NULL);
    SONDE_EACH_MEMBER(process, recording) {
        sonde_restate_process(process, is_start);
        if (process != &sonde_core.kernel)
            sonde_port_list_mappings(process);
    }
#elif SONDE_TASKS
    sonde_restate_tasks(&sonde_core.kernel, is_start);
#endif
    (void)is_start;
    for (const struct sonde_string *string = sonde_core.strings; string; string = string->next)
        sonde_write_string(recording, string);
    sonde_mark_restatement(1);
    SONDE_STORE(recording->state_seals, 0, RELAXED);
    sonde_core.restating = NULL;
}

/*
 * A ring's state lane may hold half of the buffer, so a restatement after each quarter is always
 * still there. Elsewhere, state was lost only if the buffer was full: wait until some is drained.
 */
static bool sonde_needs_restating(struct sonde_recording *recording)
{
    if (recording->options.mode == SONDE_RING)
        return SONDE_LOAD(recording->lost_state, RELAXED) ||
               SONDE_LOAD(recording->state_seals, RELAXED) > recording->slot_count / 4;
    return SONDE_LOAD(recording->lost_state, RELAXED) &&
           recording->freed_at_restatement != recording->freed;
}

void sonde_housekeep(void)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->is_on && sonde_needs_restating(recording)) {
            recording->freed_at_restatement = recording->freed;
            sonde_restate(recording, false);
        }
    }
}

#endif
