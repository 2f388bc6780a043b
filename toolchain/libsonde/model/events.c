/* Turns a record's numbered fields into an event's named ones. */
#include "model/profile.h"

enum {
    MOST_OPEN_SPANS = 4096
};

static const char *string_in(struct sonde_profile *profile, const struct sonde_record *record,
                             unsigned index)
{
    return sonde_keep_string(profile, sonde_field(record, index));
}

/* The word that the dump has for a field's value; "" if none. */
static const char *word_in(struct sonde_profile *profile, const struct sonde_record *record,
                           unsigned index)
{
    const char *word = sonde_word_in(record, record->type, index);
    return word ? sonde_keep_text(profile, word, strlen(word)) : profile->empty;
}

static void take_duration(struct sonde_event *event, const struct sonde_record *record,
                          unsigned index)
{
    event->has_duration = sonde_has_field(record, index);
    event->duration_ns = sonde_field(record, index);
}

static void take_duration_by_row(struct sonde_event *event, const struct sonde_record *record)
{
    for (const struct sonde_type_field *field = sonde_type_row(record->type)->fields; field->name;
         field++)
        if (field->kind == SONDE_AS_DURATION)
            take_duration(event, record, field->index);
}

static void translate_switch(const struct sonde_record *record, struct sonde_event *event)
{
    event->context_switch.next_pid = (int64_t)sonde_field(record, SONDE_AT_NEXT_PID);
    event->context_switch.next_tid = (int64_t)sonde_field(record, SONDE_AT_NEXT_TID);
    event->context_switch.is_blocked = sonde_field(record, SONDE_AT_REASON) == SONDE_BLOCKED;
    event->context_switch.has_exited = sonde_field(record, SONDE_AT_REASON) == SONDE_EXITED;
    event->context_switch.resumed_cpu = (uint16_t)sonde_field(record, SONDE_AT_RESUMED_CPU);
    take_duration(event, record, SONDE_AT_RESUMED);
    event->duration_ns -= SONDE_MIN(event->duration_ns, record->time_ns);
}

/* So many spans are open only if their ends never come, so the oldest are dropped. */
static void open_span(struct sonde_profile *profile, struct model_thread *thread,
                      const struct model_span *begin)
{
    if (thread->now.spans.count == MOST_OPEN_SPANS) {
        sonde_profile_warn(profile,
                           "a thread has over %d spans open, which is the limit; "
                           "those have no duration",
                           MOST_OPEN_SPANS);
        thread->now.spans.count = 0;
    }
    SONDE_APPEND(thread->now.spans, *begin);
}

/* An end closes its thread's innermost open span of the same name. */
static void close_span(struct model_thread *thread, const struct model_span *end,
                       struct sonde_event *event)
{
    struct model_span *spans = thread->now.spans.items;
    size_t after = thread->now.spans.count;
    while (after > 0 && spans[after - 1].name != end->name)
        after--;
    if (after == 0)
        return;
    struct model_span begin = spans[after - 1];
    memmove(&spans[after - 1], &spans[after], (thread->now.spans.count-- - after) * sizeof *spans);
    event->has_duration = true;
    event->duration_ns = end->time_ns - begin.time_ns;
    if (!begin.has_totals || !end->has_totals || end->total_ns < begin.total_ns ||
        end->overhead_ns < begin.overhead_ns)
        return;
    uint64_t total_ns = end->total_ns - begin.total_ns;
    event->signpost.has_run_time = true;
    event->signpost.overhead_ns = SONDE_MIN(end->overhead_ns - begin.overhead_ns, total_ns);
    event->signpost.run_ns = total_ns - event->signpost.overhead_ns;
}

static void translate_signpost(struct sonde_profile *profile, const struct sonde_record *record,
                               struct sonde_event *event)
{
    struct model_thread *thread = profile->threads.items[event->thread->index];
    struct model_span span = {
        .name = string_in(profile, record, SONDE_AT_SIGN_NAME),
        .time_ns = record->time_ns,
        .total_ns = sonde_field(record, SONDE_AT_SIGN_RUN),
        .overhead_ns = sonde_field(record, SONDE_AT_SIGN_OWN),
        .has_totals = sonde_has_field(record, SONDE_AT_SIGN_RUN),
    };
    event->signpost.name = span.name;
    event->signpost.name_index = sonde_field(record, SONDE_AT_SIGN_NAME);
    event->signpost.argument = sonde_field(record, SONDE_AT_SIGN_VALUE);
    uint64_t kind = sonde_field(record, SONDE_AT_SIGN_KIND);
    if (kind == SONDE_SPAN_BEGIN) {
        event->signpost.phase = SONDE_PHASE_BEGIN;
        open_span(profile, thread, &span);
    } else if (kind == SONDE_SPAN_END) {
        event->signpost.phase = SONDE_PHASE_END;
        close_span(thread, &span, event);
    }
}

static void translate_file_operation(struct sonde_profile *profile,
                                     const struct sonde_record *record, struct sonde_event *event)
{
    bool is_open = sonde_field(record, SONDE_AT_FILE_KIND) == SONDE_FILE_OPEN;
    event->filesystem.operation = word_in(profile, record, SONDE_AT_FILE_KIND);
    event->filesystem.path = string_in(profile, record, SONDE_AT_FILE_NAME);
    event->filesystem.fd =
        (int64_t)sonde_field(record, is_open ? SONDE_AT_FILE_DIRFD : SONDE_AT_FILE_FD);
    event->filesystem.result = (int64_t)sonde_field(record, SONDE_AT_FILE_RESULT);
    event->filesystem.options = sonde_field(record, SONDE_AT_FILE_OPTIONS);
    event->filesystem.mode = sonde_field(record, SONDE_AT_FILE_MODE);
    event->filesystem.offset = sonde_field(record, SONDE_AT_FILE_OFFSET);
    event->filesystem.size = sonde_field(record, SONDE_AT_FILE_SIZE);
    event->filesystem.buffer = sonde_field(record, SONDE_AT_FILE_BUFFER);
}

static void translate_probe(struct sonde_profile *profile, const struct sonde_record *record,
                            struct sonde_event *event)
{
    event->probe.function = string_in(profile, record, SONDE_AT_CALLED);
    event->probe.result = (int64_t)sonde_field(record, SONDE_AT_RESULT);
    for (unsigned i = 0;
         i < SONDE_MOST_ARGUMENTS && sonde_has_field(record, SONDE_AT_ARGUMENTS + i); i++)
        event->probe.arguments[event->probe.argument_count++] =
            record->fields[SONDE_AT_ARGUMENTS + i];
}

static void translate_fault(struct sonde_profile *profile, const struct sonde_record *record,
                            struct sonde_event *event)
{
    uint64_t address = event->page_fault.address = sonde_field(record, SONDE_AT_FAULT_ADDRESS);
    struct model_process *process = profile->processes.items[event->process->index];
    const struct model_mapping *mapping =
        sonde_space_find(sonde_space_of(profile, process), address);
    event->page_fault.access = word_in(profile, record, SONDE_AT_FAULT_ACCESS);
    event->page_fault.mapping = mapping ? &mapping->shown : NULL;
}

static const char *name_from_port(const struct sonde_profile *profile, enum sonde_name_kind kind,
                                  uint64_t number)
{
    const uint64_t *name = sonde_map_find(&profile->port_names[kind], number);
    return name ? (const char *)(uintptr_t)*name : NULL;
}

const char *sonde_name_in(struct sonde_profile *profile, const struct sonde_record *record)
{
    const char *name = NULL;
    if (record->text.size == 0 && record->type == SONDE_LOCK)
        name = name_from_port(profile, SONDE_NAME_OF_OBJECT, sonde_field(record, SONDE_AT_LOCK));
    else if (record->text.size == 0 && record->type == SONDE_INTERRUPT)
        name = name_from_port(profile, SONDE_NAME_OF_INTERRUPT,
                              sonde_field(record, SONDE_AT_INTERRUPT_NUMBER));
    else if (record->text.size == 0 && record->type == SONDE_WAKEUP &&
             sonde_has_field(record, SONDE_AT_WAKING_INTERRUPT))
        name = name_from_port(profile, SONDE_NAME_OF_INTERRUPT,
                              sonde_field(record, SONDE_AT_WAKING_INTERRUPT));
    return name ? name : sonde_keep_text(profile, record->text.bytes, record->text.size);
}

static void translate_wakeup(struct sonde_profile *profile, const struct sonde_record *record,
                             struct sonde_event *event)
{
    event->wakeup.pid = (int64_t)sonde_field(record, SONDE_AT_WOKEN_PID);
    event->wakeup.tid = (int64_t)sonde_field(record, SONDE_AT_WOKEN_TID);
    event->wakeup.is_by_interrupt = sonde_has_field(record, SONDE_AT_WAKING_INTERRUPT);
    event->wakeup.interrupt = sonde_field(record, SONDE_AT_WAKING_INTERRUPT);
    event->wakeup.interrupt_name = sonde_name_in(profile, record);
}

static void translate_lock(struct sonde_profile *profile, const struct sonde_record *record,
                           struct sonde_event *event)
{
    event->lock.step = (enum sonde_lock_step)SONDE_MIN(sonde_field(record, SONDE_AT_LOCK_PHASE),
                                                       SONDE_LOCK_STOPPED_WAITING);
    event->lock.kind = word_in(profile, record, SONDE_AT_LOCK_KIND);
    event->lock.address = sonde_field(record, SONDE_AT_LOCK);
    event->lock.name = sonde_name_in(profile, record);
}

/* A loss may have begun before the recording's first event, but is shown within it. */
static void translate_loss(const struct sonde_facts *facts, const struct sonde_record *record,
                           struct sonde_event *event)
{
    uint64_t end_ns = record->time_ns + sonde_field(record, SONDE_AT_LOST_DURATION);
    event->time_ns = SONDE_MAX(record->time_ns, facts->start_ns);
    event->has_duration = true;
    event->duration_ns = end_ns - SONDE_MIN(end_ns, event->time_ns);
    event->lost.type = (enum sonde_type)sonde_field(record, SONDE_AT_LOST_TYPE);
    event->lost.count = sonde_field(record, SONDE_AT_LOST_COUNT);
}

void sonde_translate_record(struct sonde_profile *profile, const struct sonde_record *record,
                            struct sonde_event *event)
{
    profile->walk.record = record;
    event->origin = profile;
    event->amounts = record->fields;
    event->amount_count = (size_t)__builtin_ctzll(~(uint64_t)record->present);
    take_duration_by_row(event, record);
    switch (record->type) {
    case SONDE_MALLOC:
    case SONDE_FREE:
    case SONDE_KMALLOC:
    case SONDE_KFREE:
        event->memory.address = sonde_field(record, SONDE_AT_POINTER);
        event->memory.size = sonde_field(record, SONDE_AT_SIZE);
        break;
    case SONDE_MMAP:
        event->mmap.mapping = &sonde_intern_mapping(profile, record)->shown;
        break;
    case SONDE_MUNMAP:
        event->memory.address = sonde_field(record, SONDE_AT_MAP_START);
        event->memory.size = sonde_field(record, SONDE_AT_MAP_SIZE);
        break;
    case SONDE_PROCESS_CREATE:
    case SONDE_PROCESS_EXEC:
        event->life.parent = (int64_t)sonde_field(record, SONDE_AT_PARENT);
        event->life.executable = sonde_keep_text(profile, record->text.bytes, record->text.size);
        break;
    case SONDE_PROCESS_EXIT:
        event->life.status = (int64_t)sonde_field(record, SONDE_AT_STATUS);
        event->life.executable = profile->empty;
        break;
    case SONDE_THREAD_CREATE:
    case SONDE_THREAD_EXIT:
        event->life.parent = (int64_t)sonde_field(record, SONDE_AT_PARENT);
        event->life.executable = profile->empty;
        break;
    case SONDE_CONTEXT_SWITCH:
        translate_switch(record, event);
        break;
    case SONDE_PAGE_FAULT:
        translate_fault(profile, record, event);
        break;
    case SONDE_SYSCALL:
        event->syscall.has_number = sonde_has_field(record, SONDE_AT_CALLED);
        event->syscall.number = sonde_field(record, SONDE_AT_CALLED);
        event->syscall.name = name_from_port(profile, SONDE_NAME_OF_SYSCALL, event->syscall.number);
        event->syscall.result = (int64_t)sonde_field(record, SONDE_AT_RESULT);
        break;
    case SONDE_SIGNPOST:
        translate_signpost(profile, record, event);
        break;
    case SONDE_FILESYSTEM:
        translate_file_operation(profile, record, event);
        break;
    case SONDE_PROBE:
        translate_probe(profile, record, event);
        break;
    case SONDE_PROVIDER:
        sonde_translate_provided(profile, record, event);
        break;
    case SONDE_AUX:
        event->aux.format = word_in(profile, record, SONDE_AT_AUX_KIND);
        event->aux.offset = sonde_field(record, SONDE_AT_AUX_OFFSET);
        event->aux.lost = sonde_field(record, SONDE_AT_AUX_LOST);
        event->aux.bytes = record->data.size ? record->data.bytes : (const uint8_t *)"";
        event->aux.size = record->data.size;
        break;
    case SONDE_INTERRUPT:
        event->interrupt.number = sonde_field(record, SONDE_AT_INTERRUPT_NUMBER);
        event->interrupt.name = sonde_name_in(profile, record);
        break;
    case SONDE_WAKEUP:
        translate_wakeup(profile, record, event);
        break;
    case SONDE_LOCK:
        translate_lock(profile, record, event);
        break;
    case SONDE_PRIORITY:
        event->priority = (int64_t)sonde_field(record, SONDE_AT_PRIORITY);
        break;
    case SONDE_RECORD_LOST:
        translate_loss(&profile->facts, record, event);
        break;
    default:
        break;
    }
}
