/* Events as `perf script` lays them out, which flame-graph tools and other viewers read. */
#include "analysis/syscall_names.h"
#include "base/units.h"
#include "sonde/script/script.h"
#include "sonde/value.h"

/* name=value. A text is quoted unless it is one word. */
static void put_field(struct sonde_output *output, const struct sonde_value *value)
{
    sonde_put_char(output, ' ');
    sonde_put_printable(output, value->name);
    sonde_put_char(output, '=');
    if (value->kind != SONDE_VALUE_TEXT)
        put_value(output, value);
    else if (*value->text && !strpbrk(value->text, " \""))
        sonde_put_printable(output, value->text);
    else
        sonde_put_json(output, value->text);
}

static void put_details(struct script *script, const struct sonde_event *event)
{
    struct sonde_output *output = &script->output;
    char spare[SONDE_SYSCALL_NAME_SIZE];
    if (event->type == SONDE_TYPE_SYSCALL) {
        sonde_put(output, " name=");
        sonde_put(output, sonde_syscall_name(sonde_profile_facts(script->profile), event, spare));
    } else if (event->type == SONDE_TYPE_PROVIDER) {
        sonde_put_char(output, ' ');
        sonde_put_printable(output, event->provider.description->provider);
        sonde_put_char(output, '/');
        sonde_put_printable(output, event->provider.description->name);
    }
    struct sonde_value values[SONDE_MOST_VALUES];
    for (size_t i = 0, count = sonde_event_values(event, values); i < count; i++)
        if (!values[i].is_absent)
            put_field(output, &values[i]);
}

static void put_owner(struct sonde_output *output, const struct sonde_event *event)
{
    int64_t pid = event->process->pid, tid = event->thread->tid;
    sonde_put_printable(output, *event->command ? event->command : "-");
    sonde_put_char(output, ' ');
    sonde_put_padded(output, (uint64_t)SONDE_MAX(pid < 0 ? tid : pid, 0), 10, 5, ' ');
    if (pid >= 0 && tid >= 0 && tid != pid) {
        sonde_put_char(output, '/');
        sonde_put_unsigned(output, (uint64_t)tid);
    }
    sonde_put(output, " [");
    sonde_put_padded(output, event->cpu, 10, 3, '0');
    sonde_put(output, "] ");
}

static void put_heading(struct script *script, const struct sonde_event *event)
{
    struct sonde_output *output = &script->output;
    put_owner(output, event);
    uint64_t fraction = event->time_ns % NS_PER_SECOND;
    sonde_put_padded(output, event->time_ns / NS_PER_SECOND, 10, 5, ' ');
    sonde_put_char(output, '.');
    if (script->shows_nanoseconds)
        sonde_put_padded(output, fraction, 10, 9, '0');
    else
        sonde_put_padded(output, fraction / NS_PER_US, 10, 6, '0');
    sonde_put(output, ": ");

    sonde_put_padded(output, sonde_event_period(script->profile, event), 10, 10, ' ');
    sonde_put_char(output, ' ');
    const struct sonde_weight *own = sonde_own_weight(script->profile, event);
    if (own && event->type == SONDE_TYPE_SAMPLE)
        sonde_put_printable(output, own->name);
    else
        sonde_put(output, sonde_type_names[event->type]);
    sonde_put_char(output, ':');
    if (event->type == SONDE_TYPE_SAMPLE)
        sonde_put_char(output, ' ');
    else
        put_details(script, event);
}

static void put_function(struct sonde_output *output, const struct sonde_frame *frame,
                         const struct sonde_function *function)
{
    sonde_put_char(output, '\t');
    sonde_put_padded(output, frame->address, 16, 16, ' ');
    sonde_put_char(output, ' ');
    sonde_put_printable(output, function->is_resolved ? function->label : "[unknown]");
}

static void put_source(struct sonde_output *output, const struct sonde_line *line)
{
    if (!*line->file)
        return;
    sonde_put(output, "  ");
    sonde_put_printable(output, line->file);
    sonde_put_format(output, ":%u\n", (unsigned)line->line);
}

static const char *object_of(const struct sonde_frame *frame)
{
    if (frame->mapping && *frame->mapping->name)
        return frame->mapping->name;
    if (frame->is_kernel)
        return "[kernel.kallsyms]";
    return *frame->function->object ? frame->function->object : "[unknown]";
}

static void put_frame(struct script *script, const struct sonde_frame *frame,
                      struct sonde_output *output)
{
    const struct sonde_line *lines = NULL;
    size_t count = script->shows_lines ? sonde_profile_lines(script->profile, frame, &lines) : 0;
    for (size_t i = 0; i + 1 < count; i++) {
        put_function(output, frame, lines[i].function);
        sonde_put(output, " (inlined)\n");
        put_source(output, &lines[i]);
    }
    put_function(output, frame, frame->function);
    struct sonde_place place = sonde_profile_place(script->profile, frame);
    const struct sonde_symbol *symbol =
        place.object ? sonde_object_symbol(place.object, place.address) : NULL;
    if (symbol) {
        sonde_put(output, "+0x");
        sonde_put_padded(output, place.address + frame->is_return - symbol->address, 16, 0, '0');
    }
    sonde_put(output, " (");
    sonde_put_printable(output, object_of(frame));
    sonde_put(output, ")\n");
    if (count > 0)
        put_source(output, &lines[count - 1]);
}

const struct script_layout perf_layout = {
    .put_heading = put_heading,
    .put_frame = put_frame,
    .before_stack = "\n",
    .between_frames = "",
    .after_stack = "\n",
    .without_stack = "\n",
};
