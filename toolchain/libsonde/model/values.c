/* Lists an event's own fields by name, for writers that treat every type alike. */
#include "base/memory.h"

const char *const sonde_type_names[] = {
    "sample",         "malloc",       "free",         "mmap",          "munmap",
    "process_create", "process_exec", "process_exit", "thread_create", "thread_exit",
    "context_switch", "kmalloc",      "kfree",        "page_fault",    "syscall",
    "signpost",       "filesystem",   "probe",        "provider",      "aux",
    "lost",           NULL,
};

struct list {
    struct sonde_value *values;
    size_t count;
};

static void add_if(struct list *list, bool is_present, const char *name, enum sonde_value_kind kind,
                   uint64_t number)
{
    list->values[list->count++] =
        (struct sonde_value){name, kind, !is_present, is_present ? number : 0, ""};
}

static void add_unsigned(struct list *list, const char *name, uint64_t number)
{
    add_if(list, true, name, SONDE_VALUE_UNSIGNED, number);
}

static void add_signed(struct list *list, const char *name, int64_t number)
{
    add_if(list, true, name, SONDE_VALUE_SIGNED, (uint64_t)number);
}

static void add_address(struct list *list, const char *name, uint64_t address)
{
    add_if(list, true, name, SONDE_VALUE_ADDRESS, address);
}

static void add_text(struct list *list, const char *name, const char *text)
{
    list->values[list->count++] =
        (struct sonde_value){name, SONDE_VALUE_TEXT, .text = text ? text : ""};
}

static void add_duration(struct list *list, const struct sonde_event *event)
{
    add_if(list, event->has_duration, "duration_ns", SONDE_VALUE_UNSIGNED, event->duration_ns);
}

static void list_mapping(struct list *list, const struct sonde_profile_mapping *mapping)
{
    static const struct sonde_profile_mapping none;
    mapping = mapping ? mapping : &none;
    add_address(list, "ptr", mapping->start);
    add_unsigned(list, "size", mapping->size);
    add_text(list, "name", mapping->name);
    add_if(list, mapping->has_file_offset, "offset", SONDE_VALUE_UNSIGNED, mapping->file_offset);
    add_text(list, "build_id", mapping->build_id);
}

static void list_switch(struct list *list, const struct sonde_event *event)
{
    add_signed(list, "next_pid", event->context_switch.next_pid);
    add_signed(list, "next_tid", event->context_switch.next_tid);
    add_text(list, "reason",
             event->context_switch.has_exited   ? "exited"
             : event->context_switch.is_blocked ? "blocked"
                                                : "preempted");
    add_if(list, event->has_duration, "resumed_ns", SONDE_VALUE_UNSIGNED,
           event->time_ns + event->duration_ns);
    add_if(list, event->has_duration, "resumed_cpu", SONDE_VALUE_UNSIGNED,
           event->context_switch.resumed_cpu);
    add_duration(list, event);
}

static void list_signpost(struct list *list, const struct sonde_event *event)
{
    static const char *const phases[] = {"instant", "begin", "end"};
    add_text(list, "name", event->signpost.name);
    add_unsigned(list, "arg1", event->signpost.name_index);
    add_unsigned(list, "arg2", event->signpost.argument);
    add_text(list, "phase", phases[event->signpost.phase]);
    add_duration(list, event);
    add_if(list, event->signpost.has_run_time, "run_ns", SONDE_VALUE_UNSIGNED,
           event->signpost.run_ns);
}

static void list_file_operation(struct list *list, const struct sonde_event *event)
{
    const char *operation = event->filesystem.operation ? event->filesystem.operation : "";
    bool is_open = strcmp(operation, "open") == 0;
    bool is_transfer = !is_open && strcmp(operation, "close") != 0;
    add_text(list, "fs_event_type", operation);
    add_text(list, "filename", event->filesystem.path);
    add_if(list, !is_open, "fd", SONDE_VALUE_SIGNED, (uint64_t)event->filesystem.fd);
    add_if(list, is_open, "dirfd", SONDE_VALUE_SIGNED, (uint64_t)event->filesystem.fd);
    add_if(list, is_open, "options", SONDE_VALUE_UNSIGNED, event->filesystem.options);
    add_if(list, is_open, "mode", SONDE_VALUE_UNSIGNED, event->filesystem.mode);
    add_if(list, is_transfer, "offset", SONDE_VALUE_UNSIGNED, event->filesystem.offset);
    add_if(list, is_transfer, "size", SONDE_VALUE_UNSIGNED, event->filesystem.size);
    add_if(list, is_transfer, "buffer_ptr", SONDE_VALUE_ADDRESS, event->filesystem.buffer);
    add_signed(list, "result", event->filesystem.result);
    add_unsigned(list, "durationNs", event->duration_ns);
}

static void list_probe(struct list *list, const struct sonde_event *event)
{
    static const char *const names[SONDE_MOST_ARGUMENTS] = {"arg1", "arg2", "arg3", "arg4",
                                                            "arg5", "arg6", "arg7", "arg8"};
    add_text(list, "function", event->probe.function);
    for (size_t i = 0; i < SONDE_MOST_ARGUMENTS; i++)
        add_if(list, i < event->probe.argument_count, names[i], SONDE_VALUE_ADDRESS,
               event->probe.arguments[i]);
    add_if(list, event->has_duration, "result", SONDE_VALUE_SIGNED, (uint64_t)event->probe.result);
    add_duration(list, event);
}

static void list_provided(struct list *list, const struct sonde_event *event)
{
    const struct sonde_description *description = event->provider.description;
    for (size_t i = 0; description && i < description->field_count; i++)
        list->values[list->count++] =
            event->provider.values ? event->provider.values[i] : description->fields[i];
}

size_t sonde_event_values(const struct sonde_event *event,
                          struct sonde_value values[SONDE_MOST_VALUES])
{
    struct list list = {values, 0};
    switch (event->type) {
    case SONDE_TYPE_MALLOC:
    case SONDE_TYPE_MUNMAP:
    case SONDE_TYPE_KMALLOC:
    case SONDE_TYPE_KFREE:
        add_address(&list, "ptr", event->memory.address);
        add_unsigned(&list, "size", event->memory.size);
        break;
    case SONDE_TYPE_FREE:
        add_address(&list, "ptr", event->memory.address);
        break;
    case SONDE_TYPE_MMAP:
        list_mapping(&list, event->mmap.mapping);
        break;
    case SONDE_TYPE_PROCESS_CREATE:
        add_signed(&list, "parent_pid", event->life.parent);
        add_text(&list, "executable", event->life.executable);
        break;
    case SONDE_TYPE_PROCESS_EXEC:
        add_text(&list, "executable", event->life.executable);
        break;
    case SONDE_TYPE_PROCESS_EXIT:
        add_signed(&list, "status", event->life.status);
        break;
    case SONDE_TYPE_THREAD_CREATE:
        add_signed(&list, "parent_tid", event->life.parent);
        break;
    case SONDE_TYPE_CONTEXT_SWITCH:
        list_switch(&list, event);
        break;
    case SONDE_TYPE_PAGE_FAULT:
        add_address(&list, "address", event->page_fault.address);
        add_text(&list, "access", event->page_fault.access);
        break;
    case SONDE_TYPE_SYSCALL:
        add_if(&list, event->syscall.has_number, "number", SONDE_VALUE_UNSIGNED,
               event->syscall.number);
        add_if(&list, event->has_duration, "result", SONDE_VALUE_SIGNED,
               (uint64_t)event->syscall.result);
        add_duration(&list, event);
        break;
    case SONDE_TYPE_SIGNPOST:
        list_signpost(&list, event);
        break;
    case SONDE_TYPE_FILESYSTEM:
        list_file_operation(&list, event);
        break;
    case SONDE_TYPE_PROBE:
        list_probe(&list, event);
        break;
    case SONDE_TYPE_PROVIDER:
        list_provided(&list, event);
        break;
    case SONDE_TYPE_AUX:
        add_text(&list, "format", event->aux.format);
        add_unsigned(&list, "offset", event->aux.offset);
        add_unsigned(&list, "size", event->aux.size);
        add_unsigned(&list, "lost_bytes", event->aux.lost);
        break;
    case SONDE_TYPE_LOST:
        add_text(&list, "lost_type", sonde_type_names[event->lost.type]);
        add_unsigned(&list, "count", event->lost.count);
        add_duration(&list, event);
        break;
    default:
        break;
    }
    return list.count;
}
