/* Every event with its fields: a table for each kind, and one that gives their order. */
#include "viewer/data.h"

enum {
    FIXED_COLUMNS = 6
};

/* A kind is a type of event, or one of a provider's declarations. */
struct kind {
    struct table *table;
    size_t number;
};

struct event_list {
    struct page_data *data;
    SONDE_ARRAY(struct kind) kinds; /* by type, and after the types by description */
    size_t kinds_met;
};

static const char *const value_kind_names[] = {
    [SONDE_VALUE_UNSIGNED] = "unsigned", [SONDE_VALUE_SIGNED] = "signed",
    [SONDE_VALUE_ADDRESS] = "address",   [SONDE_VALUE_BOOLEAN] = "boolean",
    [SONDE_VALUE_TEXT] = "text",         [SONDE_VALUE_REAL] = "real",
};

static void describe_kind(struct page_data *data, const struct sonde_event *event,
                          const struct sonde_value *values, size_t count)
{
    data_item(data);
    sonde_put_char(&data->json, '{');
    data_text_member(data, "type", sonde_type_names[event->type]);
    if (event->type == SONDE_TYPE_PROVIDER) {
        data_text_member(data, "provider", event->provider.description->provider);
        data_text_member(data, "name", event->provider.description->name);
    }
    data_member(data, "fields");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < count; i++) {
        data_item(data);
        sonde_put_char(&data->json, '{');
        data_text_member(data, "name", values[i].name);
        data_text_member(data, "kind", value_kind_names[values[i].kind]);
        sonde_put_char(&data->json, '}');
    }
    sonde_put(&data->json, "]}");
}

static const struct kind *kind_of(struct event_list *list, const struct sonde_event *event,
                                  const struct sonde_value *values, size_t count)
{
    size_t index = event->type == SONDE_TYPE_PROVIDER
                       ? SONDE_TYPE_COUNT + event->provider.description->index
                       : event->type;
    struct kind *kind = SONDE_AT(list->kinds, index);
    if (kind->table)
        return kind;
    kind->number = list->kinds_met++;
    kind->table = data_table(list->data, "events%zu", kind->number);
    TABLE_COLUMNS(kind->table, EVENT_COLUMNS, "name", "absent");
    for (size_t i = 0; i < count; i++)
        TABLE_COLUMNS(kind->table, "");
    describe_kind(list->data, event, values, count);
    return kind;
}

static uint64_t field_value(struct page_data *data, const struct sonde_value *value)
{
    if (value->kind == SONDE_VALUE_TEXT)
        return data_string(data, value->text);
    if (value->kind == SONDE_VALUE_SIGNED)
        return sonde_zigzag64(value->number);
    return value->number;
}

static void add_event(struct event_list *list, struct table *order, const struct sonde_event *event)
{
    struct page_data *data = list->data;
    struct sonde_value values[SONDE_MOST_VALUES];
    size_t count = sonde_event_values(event, values);
    const struct kind *kind = kind_of(list, event, values, count);

    uint64_t absent = 0;
    for (size_t i = 0; i < count; i++)
        absent |= (uint64_t)values[i].is_absent << i;
    uint64_t row[FIXED_COLUMNS + SONDE_MOST_VALUES] = {EVENT_VALUES(data, event),
                                                       data_event_name(data, event), absent};
    for (size_t i = 0; i < count; i++)
        row[FIXED_COLUMNS + i] = field_value(data, &values[i]);
    table_add_row(kind->table, row);
    TABLE_ROW(order, kind->number);
    data->events_passed += event->count;
}

void add_events(struct page_data *data)
{
    struct event_list list = {.data = data};
    struct table *order = data_table(data, "order");
    TABLE_COLUMNS(order, "kind");
    data_member(data, "kinds");
    sonde_put_char(&data->json, '[');
    data->events_passed = 0;
    sonde_profile_rewind(data->profile, SONDE_EVERY_TYPE);
    for (const struct sonde_event *event; (event = sonde_profile_next(data->profile));)
        add_event(&list, order, event);
    sonde_put_char(&data->json, ']');
    free(list.kinds.items);
}
