/* The small steps that each part of the page's data is written with. */
#include "viewer/data.h"

#include "analysis/syscall_names.h"
#include "analysis/trust.h"
#include "latency/party.h"
#include "model/model.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_TABLE_NAME = 40
};

struct table *data_table(struct page_data *data, const char *format, ...)
{
    struct named_table named = {sonde_allocate(LONGEST_TABLE_NAME, 1),
                                sonde_allocate(1, sizeof(struct table))};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(named.name, LONGEST_TABLE_NAME, format, arguments);
    va_end(arguments);
    SONDE_APPEND(data->tables, named);
    return named.table;
}

uint64_t data_string(struct page_data *data, const char *text)
{
    return sonde_intern(&data->strings, text ? text : "", text ? strlen(text) : 0);
}

uint64_t data_time(const struct page_data *data, uint64_t time_ns)
{
    return time_ns - SONDE_MIN(time_ns, data->facts->start_ns);
}

bool data_is_in_window(const struct page_data *data, uint64_t start_ns, uint64_t duration_ns)
{
    uint64_t time = data_time(data, start_ns);
    return time < data->until_ns && (time >= data->from_ns || time + duration_ns > data->from_ns);
}

uint64_t data_stack(struct page_data *data, uint32_t stack)
{
    *SONDE_AT(data->is_stack_used, stack) = true;
    return stack;
}

const struct sonde_symbol *data_symbol(struct page_data *data, const struct sonde_frame *frame)
{
    struct sonde_place place = sonde_profile_place(data->profile, frame);
    return place.object ? sonde_object_symbol(place.object, place.address) : NULL;
}

uint64_t data_event_name(struct page_data *data, const struct sonde_event *event)
{
    char spare[SONDE_SYSCALL_NAME_SIZE];
    switch (event->type) {
    case SONDE_TYPE_SYSCALL:
        return data_string(data, sonde_syscall_name(data->facts, event, spare));
    case SONDE_TYPE_SIGNPOST:
        return data_string(data, event->signpost.name);
    case SONDE_TYPE_FILESYSTEM:
        return data_string(data, event->filesystem.path);
    case SONDE_TYPE_PROBE:
        return data_string(data, event->probe.function);
    case SONDE_TYPE_INTERRUPT:
        return data_string(data,
                           sonde_party_name(&(struct sonde_party){.kind = SONDE_PARTY_HANDLER,
                                                                  .number = event->interrupt.number,
                                                                  .name = event->interrupt.name})
                               .text);
    default:
        return 0;
    }
}

void data_item(struct page_data *data)
{
    uint8_t last = data->json.buffer.items[data->json.buffer.count - 1];
    if (last != '{' && last != '[')
        sonde_put_char(&data->json, ',');
}

void data_member(struct page_data *data, const char *name)
{
    data_item(data);
    sonde_put_json(&data->json, name);
    sonde_put_char(&data->json, ':');
}

void data_text_member(struct page_data *data, const char *name, const char *text)
{
    data_member(data, name);
    sonde_put_json(&data->json, text);
}

void data_number_member(struct page_data *data, const char *name, int64_t number)
{
    data_member(data, name);
    sonde_put_signed(&data->json, number);
}

void data_flag_member(struct page_data *data, const char *name, bool flag)
{
    data_member(data, name);
    sonde_put(&data->json, flag ? "true" : "false");
}

void data_trust_member(struct page_data *data, const char *name, struct sonde_profile *profile,
                       const struct sonde_weight *weight)
{
    struct sonde_trust trust = sonde_assess_trust(profile, weight->types);
    data_member(data, name);
    sonde_trust_write_json(&trust, &data->json);
    sonde_trust_free(&trust);
}
