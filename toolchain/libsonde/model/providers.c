/* Reads providers' definitions, and types their events' values by them. */
#include "model/profile.h"

#include <stdio.h>

enum {
    MOST_PROVIDED = SONDE_RECORD_FIELDS - SONDE_AT_VALUES,
    LONGEST_REAL = 32
};

static enum sonde_value_kind kind_of(char type)
{
    switch (type) {
    case 'i':
        return SONDE_VALUE_SIGNED;
    case 'x':
        return SONDE_VALUE_ADDRESS;
    case 'b':
        return SONDE_VALUE_BOOLEAN;
    case 'f':
        return SONDE_VALUE_REAL;
    case 's':
        return SONDE_VALUE_TEXT;
    default:
        return SONDE_VALUE_UNSIGNED;
    }
}

/* Takes the text up to the separator, and the separator, off the front. */
static const char *take_until(struct sonde_profile *profile, const char **text, const char *ends)
{
    size_t length = strcspn(*text, ends);
    const char *part = sonde_keep_text(profile, *text, length);
    *text += length + ((*text)[length] == ends[0]);
    return part;
}

/* "Provider/Event:HEX_KEYWORDS:LEVEL name:type..." */
static void parse_definition(struct sonde_profile *profile, struct sonde_slice definition,
                             struct sonde_description *description)
{
    const char *head = sonde_keep_text(profile, definition.bytes, definition.size);
    head = *head ? head : "unknown/unknown";
    description->provider = take_until(profile, &head, "/: ");
    description->name = take_until(profile, &head, ": ");
    description->keywords = strtoull(take_until(profile, &head, ": "), NULL, 16);
    description->level = (unsigned)strtoul(take_until(profile, &head, ": "), NULL, 10);

    struct sonde_value fields[MOST_PROVIDED];
    struct sonde_slice name;
    size_t count = 0;
    for (char type; count < MOST_PROVIDED && (type = sonde_next_provided(&definition, &name));)
        fields[count++] =
            (struct sonde_value){.name = sonde_keep_text(profile, name.bytes, name.size),
                                 .kind = kind_of(type),
                                 .text = profile->empty};
    description->fields = (void *)sonde_arena_copy(&profile->arena, fields, count * sizeof *fields);
    description->field_count = count;
}

const struct sonde_description *sonde_describe(struct sonde_profile *profile, uint64_t string)
{
    const char *text = sonde_keep_string(profile, string);
    uint32_t index = sonde_intern(&profile->descriptions.keys, &text, sizeof text);
    if (index == profile->descriptions.count) {
        struct sonde_description *description =
            sonde_arena_allocate(&profile->arena, sizeof *description);
        description->index = index;
        parse_definition(profile, profile->source->string(profile->source, string), description);
        SONDE_APPEND(profile->descriptions, description);
    }
    return profile->descriptions.items[index];
}

/* With as few digits as read back the same. */
static void append_real(struct sonde_buffer *texts, uint64_t bits)
{
    char digits[LONGEST_REAL];
    double real;
    memcpy(&real, &bits, sizeof real);
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    sonde_buffer_append(texts, digits, strlen(digits));
}

void sonde_translate_provided(struct sonde_profile *profile, const struct sonde_record *record,
                              struct sonde_event *event)
{
    const struct sonde_description *description =
        sonde_describe(profile, sonde_field(record, SONDE_AT_DEFINITION));
    struct sonde_bytes rest = sonde_bytes_of(record->text.bytes, record->text.size);
    struct sonde_buffer *texts = &profile->walk.texts;
    texts->count = 0;
    /* Room for all at once, so that the values' pointers stay good. */
    SONDE_RESERVE(*texts, record->text.size + MOST_PROVIDED * (LONGEST_REAL + 1));

    for (unsigned i = 0; i < description->field_count; i++) {
        struct sonde_value *value = &profile->walk.values[i];
        *value = description->fields[i];
        value->number = sonde_field(record, SONDE_AT_VALUES + i);
        value->text = (const char *)texts->items + texts->count;
        if (value->kind == SONDE_VALUE_TEXT) {
            size_t size = SONDE_MIN(value->number, sonde_bytes_left(&rest));
            sonde_buffer_append(texts, sonde_bytes_take(&rest, size), size);
            value->number = 0;
        } else if (value->kind == SONDE_VALUE_REAL) {
            append_real(texts, value->number);
        } else if (value->kind == SONDE_VALUE_SIGNED) {
            value->number = sonde_unzigzag(value->number);
        } else if (value->kind == SONDE_VALUE_BOOLEAN) {
            value->number = value->number != 0;
        }
        SONDE_APPEND(*texts, 0);
    }
    event->provider.description = description;
    event->provider.values = profile->walk.values;
}
