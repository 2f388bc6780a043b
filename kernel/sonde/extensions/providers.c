/* Which recordings select which providers' events, and writing those events. */
#include "../recorder/visit.h"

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

size_t sonde_fit_text(const struct sonde_event_data *data, size_t size)
{
    size_t room = SONDE_MAX_EVENT_TEXT - data->text_size;
    return size < room ? size : room;
}

void sonde_add_value(struct sonde_event_data *data, char type, uint64_t value)
{
    if (type == 's') {
        size_t size = sonde_fit_text(data, (size_t)value);
        data->text_size += size;
        for (size_t dots = 1; size < value && dots <= 3 && dots <= size; dots++)
            data->texts[data->text_size - dots] = '.';
        value = size;
    }
    data->fields[data->field_count++] = type == 'i' ? value << 1 ^ (0 - (value >> 63)) : value;
}

static void sonde_hide_addresses(const struct sonde_event *event, const uint64_t *fields,
                                 unsigned count, uint64_t *hidden)
{
    for (unsigned i = 0; i < count; i++) {
        bool is_secret =
            i && event->types[i - 1] == 'x' && fields[i] >= sonde_core.machine->user_end;
        hidden[i] = is_secret ? SONDE_HIDDEN_ADDRESS : fields[i];
    }
}

void sonde_write_event(const struct sonde_event *event, const struct sonde_event_data *data,
                       const struct sonde_registers *registers)
{
    const struct sonde_bytes_pair texts = {{data->texts, NULL}, {data->text_size, 0}};
    struct sonde_entry entry = {SONDE_PROVIDER, data->field_count, NULL, registers,
                                data->text_size ? &texts : NULL};
    uint64_t hidden[1 + SONDE_MAX_EVENT_FIELDS];
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        const struct sonde_recording *recording = station->writers[0].recording;
        if (!(SONDE_LOAD(event->recordings, RELAXED) & recording->selection_bit) ||
            !sonde_station_wants(station, SONDE_PROVIDER) ||
            !sonde_station_has(station, visit.task))
            continue;
        entry.fields = data->fields;
        if (SONDE_SYSCALLS && recording->is_unprivileged && !registers->is_user) {
            sonde_hide_addresses(event, data->fields, data->field_count, hidden);
            entry.fields = hidden;
        }
        sonde_append_at(station, &visit, &entry, sonde_thread_of(visit.task));
    }
    visit.now = data->start;
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
}

SONDE_NOT_INLINED void sonde_record_event(const struct sonde_event *event, const uint64_t *values,
                                          size_t count)
{
    struct sonde_event_data data;
    struct sonde_registers caller;
    /* From the first reading of the clock on, the time is the profiler's: so no switch may come. */
    uintptr_t interrupts = sonde_port_mask_interrupts();

    SONDE_FIND_CALLER(caller);
    sonde_begin_event(&data, event);
    for (size_t i = 0; i < count && event->types[i]; i++) {
        uint64_t value = values[i];
        if (event->types[i] == 's') {
            const char *text = (const char *)(uintptr_t)value;
            value = sonde_text_size(text);
            sonde_copy(data.texts + data.text_size, text, sonde_fit_text(&data, (size_t)value));
        }
        sonde_add_value(&data, event->types[i], value);
    }
    sonde_write_event(event, &data, &caller);
    sonde_port_restore_interrupts(interrupts);
}

#endif
