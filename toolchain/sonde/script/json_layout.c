/* Events as JSON lines. Addresses are strings, because jq would round them as numbers. */
#include "analysis/syscall_names.h"
#include "sonde/script/script.h"
#include "sonde/value.h"

#include <math.h>

static void put_number(struct sonde_output *output, const char *key, int64_t number)
{
    sonde_put(output, key);
    sonde_put_signed(output, number);
}

static void put_address(struct sonde_output *output, uint64_t address)
{
    sonde_put(output, "\"0x");
    sonde_put_padded(output, address, 16, 0, '0');
    sonde_put_char(output, '"');
}

static void put_json_value(struct sonde_output *output, const struct sonde_value *value)
{
    if (value->kind == SONDE_VALUE_ADDRESS)
        put_address(output, value->number);
    else if (value->kind == SONDE_VALUE_TEXT)
        sonde_put_json(output, value->text);
    else if (isfinite(real_of(value)))
        put_value(output, value);
    else
        sonde_put(output, "null");
}

static void put_values(struct sonde_output *output, const struct sonde_event *event,
                       const char *separator)
{
    struct sonde_value values[SONDE_MOST_VALUES];
    for (size_t i = 0, count = sonde_event_values(event, values); i < count; i++) {
        if (values[i].is_absent)
            continue;
        sonde_put_json_after(output, separator, values[i].name);
        sonde_put_char(output, ':');
        put_json_value(output, &values[i]);
        separator = ",";
    }
}

static void put_details(struct script *script, const struct sonde_event *event)
{
    struct sonde_output *output = &script->output;
    char spare[SONDE_SYSCALL_NAME_SIZE];
    if (event->type == SONDE_TYPE_SYSCALL)
        sonde_put_json_after(
            output,
            ",\"name\":", sonde_syscall_name(sonde_profile_facts(script->profile), event, spare));
    if (event->type != SONDE_TYPE_PROVIDER) {
        put_values(output, event, ",");
        return;
    }
    sonde_put_json_after(output, ",\"provider\":", event->provider.description->provider);
    sonde_put_json_after(output, ",\"name\":", event->provider.description->name);
    sonde_put(output, ",\"fields\":{");
    put_values(output, event, "");
    sonde_put_char(output, '}');
}

static void put_heading(struct script *script, const struct sonde_event *event)
{
    struct sonde_output *output = &script->output;
    sonde_put_json_after(output, "{\"type\":", sonde_type_names[event->type]);
    sonde_put(output, ",\"time_ns\":");
    sonde_put_unsigned(output, event->time_ns);
    put_number(output, ",\"pid\":", event->process->pid);
    put_number(output, ",\"tid\":", event->thread->tid);
    put_number(output, ",\"cpu\":", event->cpu);
    sonde_put_json_after(output, ",\"process\":", event->command);
    if (event->count != 1)
        put_number(output, ",\"count\":", (int64_t)event->count);
    if (event->type != SONDE_TYPE_SAMPLE)
        put_details(script, event);
    for (size_t i = 0; event->type == SONDE_TYPE_SAMPLE && i < event->amount_count; i++) {
        const struct sonde_weight *weight = sonde_profile_weight(script->profile, i);
        sonde_put_json_after(output, i ? "," : ",\"weights\":{", weight->name);
        sonde_put_format(output, ":%s%s", sonde_weight_digits(weight, event->amounts[i]).text,
                         i + 1 == event->amount_count ? "}" : "");
    }
    unsigned flags = sonde_profile_stack(script->profile, event->stack).flags;
    if (flags & SONDE_STACK_IS_CUT)
        sonde_put(output, ",\"cut\":true");
    if (flags & SONDE_STACK_IS_BROKEN)
        sonde_put(output, ",\"broken\":true");
}

static void put_frame(struct script *script, const struct sonde_frame *frame,
                      struct sonde_output *output)
{
    struct sonde_line only = {.function = frame->function, .file = ""};
    const struct sonde_line *lines = &only;
    size_t count = script->shows_lines ? sonde_profile_lines(script->profile, frame, &lines) : 1;
    for (size_t i = 0; i < count; i++) {
        sonde_put_json_after(output, "{\"function\":", lines[i].function->name);
        if (strcmp(lines[i].function->label, lines[i].function->name) != 0)
            sonde_put_json_after(output, ",\"label\":", lines[i].function->label);
        sonde_put_json_after(output, ",\"object\":", frame->function->object);
        sonde_put(output, ",\"address\":");
        put_address(output, frame->address);
        if (*lines[i].file) {
            sonde_put_json_after(output, ",\"file\":", lines[i].file);
            put_number(output, ",\"line\":", lines[i].line);
        }
        sonde_put(output, frame->is_kernel ? ",\"kernel\":true" : "");
        sonde_put(output, i + 1 < count ? ",\"inlined\":true}," : "}");
    }
}

const struct script_layout json_layout = {
    .put_heading = put_heading,
    .put_frame = put_frame,
    .before_stack = ",\"stack\":[",
    .between_frames = ",",
    .after_stack = "]}\n",
    .without_stack = "}\n",
};
