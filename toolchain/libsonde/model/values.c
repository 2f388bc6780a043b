/* Lists an event's own fields by its row in the table, for writers that treat every type alike. */
#include "model/profile.h"

#define NAME_IF_SHOWN(constant, number, name, role, ...) \
    [number] = SONDE_ROLE_##role <= SONDE_ROLE_EVENT || (number) == SONDE_TYPE_LOST ? (name) : "",

/* The rows' names replace the empty ones. */
#pragma GCC diagnostic ignored "-Woverride-init"
const char *const sonde_type_names[SONDE_TYPE_COUNT + 1] = {[0 ... SONDE_TYPE_COUNT - 1] = "",
                                                            SONDE_TYPES(NAME_IF_SHOWN)};

struct list {
    struct sonde_value *values;
    size_t count;
};

static void add(struct list *list, bool is_present, const char *name, enum sonde_value_kind kind,
                uint64_t number)
{
    list->values[list->count++] = (struct sonde_value){
        name, kind, .is_absent = !is_present, .number = is_present ? number : 0, .text = ""};
}

static void add_text(struct list *list, bool is_present, const char *name, const char *text)
{
    list->values[list->count++] = (struct sonde_value){
        name, SONDE_VALUE_TEXT, .is_absent = !is_present, .text = text ? text : ""};
}

static void add_arguments(struct list *list, const struct sonde_record *record, unsigned first)
{
    static const char *const names[SONDE_MOST_ARGUMENTS] = {"arg1", "arg2", "arg3", "arg4",
                                                            "arg5", "arg6", "arg7", "arg8"};
    for (unsigned i = 0; i < SONDE_MOST_ARGUMENTS; i++)
        add(list, sonde_has_field(record, first + i), names[i], SONDE_VALUE_ADDRESS,
            record->fields[first + i]);
}

static const char *text_of(struct sonde_profile *profile, const struct sonde_record *record,
                           const struct sonde_type_field *field)
{
    if (field->kind == SONDE_AS_TEXT)
        return sonde_name_in(profile, record);
    if (field->kind == SONDE_AS_HEX)
        return sonde_keep_hex(profile, record->data);
    if (field->kind == SONDE_AS_STRING)
        return sonde_keep_string(profile, sonde_field(record, field->index));
    const char *word = sonde_word_for(field, sonde_field(record, field->index));
    return word ? sonde_keep_text(profile, word, strlen(word)) : profile->empty;
}

static void add_field(struct list *list, const struct sonde_event *event,
                      const struct sonde_record *record, const struct sonde_type_field *field)
{
    bool is_present = sonde_has_field(record, field->index);
    uint64_t number = sonde_field(record, field->index);
    const char *text;
    switch (field->kind) {
    case SONDE_AS_TEXT:
    case SONDE_AS_HEX:
        text = event->origin ? text_of(event->origin, record, field) : "";
        add_text(list, *text || !(field->traits & SONDE_OPTIONAL), field->name, text);
        break;
    case SONDE_AS_STRING:
    case SONDE_AS_WORD:
    case SONDE_AS_TYPE:
        add_text(list, is_present, field->name,
                 is_present && event->origin ? text_of(event->origin, record, field) : "");
        break;
    case SONDE_AS_DURATION:
        add(list, event->has_duration, field->name, SONDE_VALUE_UNSIGNED, event->duration_ns);
        break;
    case SONDE_AS_ARGUMENTS:
        add_arguments(list, record, field->index);
        break;
    case SONDE_AS_BOOLEAN:
        add(list, true, field->name, SONDE_VALUE_BOOLEAN, (number & field->bit) != 0);
        break;
    default:
        add(list, is_present, field->name,
            field->kind == SONDE_AS_SIGNED    ? SONDE_VALUE_SIGNED
            : field->kind == SONDE_AS_ADDRESS ? SONDE_VALUE_ADDRESS
                                              : SONDE_VALUE_UNSIGNED,
            number);
        list->values[list->count - 1].unit = field->unit;
    }
}

/* A block that is still live is weighed long after its record has passed. */
static void list_block(struct list *list, const struct sonde_event *event)
{
    add(list, true, "ptr", SONDE_VALUE_ADDRESS, event->memory.address);
    add(list, true, "size", SONDE_VALUE_UNSIGNED, event->memory.size);
}

/* A span's lengths come from both its records, and an imported one has no record at all. */
static void list_signpost(struct list *list, const struct sonde_event *event)
{
    static const char *const phases[] = {"instant", "begin", "end"};
    add_text(list, true, "name", event->signpost.name);
    add(list, true, "arg1", SONDE_VALUE_UNSIGNED, event->signpost.name_index);
    add(list, true, "arg2", SONDE_VALUE_UNSIGNED, event->signpost.argument);
    add_text(list, true, "phase", phases[event->signpost.phase]);
    add(list, event->has_duration, "duration_ns", SONDE_VALUE_UNSIGNED, event->duration_ns);
    add(list, event->signpost.has_run_time, "run_ns", SONDE_VALUE_UNSIGNED, event->signpost.run_ns);
}

static void list_provided(struct list *list, const struct sonde_event *event)
{
    const struct sonde_description *description = event->provider.description;
    for (size_t i = 0; description && i < description->field_count; i++)
        list->values[list->count++] =
            event->provider.values ? event->provider.values[i] : description->fields[i];
}

static void list_row(struct list *list, const struct sonde_event *event)
{
    static const struct sonde_record none;
    const struct sonde_record *record = event->origin ? event->origin->walk.record : &none;
    for (const struct sonde_type_field *field = sonde_type_row(event->type)->fields; field->name;
         field++)
        if (!(field->traits & SONDE_DUMP_ONLY))
            add_field(list, event, record, field);
}

size_t sonde_event_values(const struct sonde_event *event,
                          struct sonde_value values[SONDE_MOST_VALUES])
{
    struct list list = {values, 0};
    if (event->type == SONDE_TYPE_MALLOC || event->type == SONDE_TYPE_KMALLOC)
        list_block(&list, event);
    else if (event->type == SONDE_TYPE_SIGNPOST)
        list_signpost(&list, event);
    else if (event->type == SONDE_TYPE_PROVIDER)
        list_provided(&list, event);
    else
        list_row(&list, event);
    return list.count;
}
