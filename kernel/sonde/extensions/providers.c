/* Which recordings select which providers' events, and writing those events. */
#include "provided.h"

#if SONDE_PROVIDERS

static struct sonde_kernel_event *sonde_kernel_events;

static bool sonde_rule_selects(const struct sonde_rule *rule, const char *name,
                               const struct sonde_rule *event)
{
    return (rule->is_prefix ? event->name_size >= rule->name_size
                            : event->name_size == rule->name_size) &&
           event->level <= rule->level &&
           (!event->keywords || (event->keywords & rule->keywords)) &&
           sonde_hash_name(name, rule->name_size) == rule->name_hash;
}

static uintptr_t sonde_recordings_selecting(const char *name, const struct sonde_rule *event)
{
    uintptr_t recordings = 0;
    SONDE_EACH_RECORDING(recording) {
        if (!recording->is_on || !(recording->mask & SONDE_MASK(SONDE_PROVIDER)))
            continue;
        for (size_t i = 0; i < recording->selection.count; i++)
            if (sonde_rule_selects(&recording->selection.rules[i], name, event))
                recordings |= recording->selection_bit;
    }
    return recordings;
}

/* Reads " name:type" to the end of the text. */
static bool sonde_read_types(const char *text, char *types)
{
    unsigned count = 0;
    while (*text == ' ' && sonde_is_name_character(text[1]) && count < SONDE_MAX_EVENT_FIELDS) {
        while (sonde_is_name_character(*++text))
            continue;
        const char *known = "uixbfs";
        while (*text == ':' && *known && *known != text[1])
            known++;
        if (*text != ':' || !*known)
            return false;
        types[count++] = *known;
        text += 2;
    }
    types[count] = '\0';
    return !*text;
}

bool sonde_read_definition(const char *definition, char *types, uintptr_t *recordings)
{
    struct sonde_part part = {definition, 0, 0, NULL};
    struct sonde_rule provider, name;

    sonde_take_part(&part, 0, '/');
    if (!sonde_read_name(&part, &provider) || definition[part.end] != '/')
        return false;
    sonde_take_part(&part, part.end + 1, ' ');
    if (!sonde_read_name(&part, &name) || definition[part.end] != ':' ||
        !sonde_read_filter(&part, &provider, ' ') ||
        !sonde_read_types(definition + part.end, types))
        return false;
    *recordings = sonde_recordings_selecting(definition, &provider);
    return true;
}

/* A definition enters the recordings when it is first selected. */
static bool sonde_update_event(struct sonde_kernel_event *known)
{
    char types[SONDE_MAX_EVENT_FIELDS + 1];
    uintptr_t recordings;

    if (!sonde_read_definition(known->definition, types, &recordings))
        return false;
    if (recordings && !known->event.index) {
        sonde_copy(known->event.types, types, sonde_text_size(types) + 1);
        known->event.index = sonde_add_string(&known->string, known->definition);
    }
    SONDE_STORE(known->event.recordings, recordings, SEQ_CST);
    return true;
}

int sonde_add_event(struct sonde_kernel_event *event, const char *definition)
{
    event->definition = definition;
    if (!sonde_update_event(event))
        return -SONDE_EINVAL;
    event->next = sonde_kernel_events;
    sonde_kernel_events = event;
    return 0;
}

void sonde_update_events(void)
{
    for (struct sonde_kernel_event *event = sonde_kernel_events; event; event = event->next)
        if (event->event.recordings || (sonde_active & SONDE_MASK(SONDE_PROVIDER)))
            sonde_update_event(event);
#if SONDE_SYSCALLS
    sonde_forget_program_events();
#endif
}

int sonde_select_providers(struct sonde_recording *recording,
                           const struct sonde_selection *selection)
{
    uintptr_t used = 0;

    SONDE_EACH_RECORDING(other) {
        used |= other->selection_bit;
    }
    if (!recording->selection_bit)
        recording->selection_bit = ~used & (used + 1);
    if (!recording->selection_bit)
        return -SONDE_ENOMEM;
    sonde_copy(&recording->selection, selection, sizeof *selection);
    sonde_set_mask(recording, recording->mask | SONDE_MASK(SONDE_PROVIDER));
    return 0;
}

/* The fields, and then the texts as bytes. One that is cut ends in three dots. */
static SONDE_NOT_INLINED uint8_t *sonde_put_values(uint8_t *out, const char *types,
                                                   const uint64_t *values, size_t count,
                                                   const uint16_t *sizes, uintptr_t last_visible)
{
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t value = values[i];
        if (types[i] == 's')
            used += value = sonde_fit_text(sizes[i], used);
        else if (types[i] == 'i')
            value = value << 1 ^ (0 - (value >> 63));
        else if (types[i] == 'x' && last_visible != UINTPTR_MAX && value > last_visible)
            value = SONDE_HIDDEN_ADDRESS;
        out = sonde_put_wide(out, value);
    }
    if (!used)
        return out;
    out = sonde_put_word(out, used);
    used = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = types[i] == 's' ? sonde_fit_text(sizes[i], used) : 0;
        out = sonde_copy(out, (const void *)(uintptr_t)values[i], size);
        for (size_t dots = 1; dots <= size && dots <= 3 && size < sizes[i]; dots++)
            *(volatile uint8_t *)(out - dots) = '.';
        used += size;
    }
    return out;
}

void sonde_write_event(struct sonde_hook *hook, const struct sonde_event_definition *event,
                       const uint64_t *values, size_t count,
                       const struct sonde_registers *registers)
{
    size_t text_size = 0;

    for (size_t i = 0; i < count; i++)
        if (event->types[i] == 's')
            text_size += sonde_fit_text(hook->text_sizes[i], text_size);
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_PROVIDER)) {
        const struct sonde_recording *recording = writer->recording;
        if (!(SONDE_LOAD(event->recordings, RELAXED) & recording->selection_bit))
            continue;
        SONDE_RECORD(out, writer, hook, SONDE_PROVIDER | (text_size ? SONDE_TAG_BYTES : 0),
                     1 + (unsigned)count, count * SONDE_WIDE_ROOM + 3 + text_size, registers) {
            bool hides = sonde_hides_kernel(recording) && !registers->is_user;
            out = sonde_put_values(sonde_put_word(out, event->index), event->types, values, count,
                                   hook->text_sizes,
                                   hides ? sonde_core.machine->user_end - 1 : UINTPTR_MAX);
        }
    }
    sonde_leave(hook);
}

SONDE_NOT_INLINED void sonde_record_event(const struct sonde_event_definition *event,
                                          const uint64_t *values, size_t count)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_PROVIDER);
    size_t given = 0;

    if (!hook)
        return;
    for (; given < count && event->types[given]; given++) {
        const char *text =
            event->types[given] == 's' ? (const char *)(uintptr_t)values[given] : NULL;
        uint16_t size = 0;
        while (text && size <= SONDE_MAX_EVENT_TEXT && text[size])
            size++;
        hook->text_sizes[given] = size;
    }
    sonde_write_event(hook, event, values, given, SONDE_CALLER(hook));
}

#endif
