/* The providers in programs: their two syscalls, and the bulletin that spares them the second. */
#include "provided.h"

#if SONDE_PROVIDERS && SONDE_SYSCALLS

#define SONDE_REMEMBERED_EVENTS 64
#define SONDE_KERNEL_PREFIX "Kernel-"

/* Definitions that were read lately, by their index. */
static struct sonde_program_event {
    struct sonde_event_definition event;
    uint32_t owner;
} sonde_program_events[SONDE_REMEMBERED_EVENTS];

void sonde_forget_program_events(void)
{
    for (size_t i = 0; i < SONDE_REMEMBERED_EVENTS; i++)
        sonde_program_events[i].event.index = 0;
}

static bool sonde_poses_as_kernel(const struct sonde_string *definition)
{
    const size_t size = sizeof SONDE_KERNEL_PREFIX - 1;
    return definition->size >= size &&
           sonde_hash_name(definition->text, size) == sonde_hash_name(SONDE_KERNEL_PREFIX, size);
}

/* NULL unless that string is the user's own, and a definition. */
static SONDE_NOT_INLINED const struct sonde_event_definition *sonde_find_event(uint32_t index,
                                                                               uint32_t uid)
{
    struct sonde_program_event *known = &sonde_program_events[index % SONDE_REMEMBERED_EVENTS];
    const struct sonde_string *string = sonde_core.strings;
    char definition[SONDE_MAX_STRING_SIZE + 1];

    if (index && known->event.index == index && known->owner == uid)
        return &known->event;
    while (string && string->index != index)
        string = string->next;
    if (!string || string->owner != uid)
        return NULL;
    *sonde_copy(definition, string->text, string->size) = '\0';
    known->event.index = 0;
    if (sonde_poses_as_kernel(string) ||
        !sonde_read_definition(definition, known->event.types, &known->event.recordings))
        return NULL;
    known->event.index = index;
    known->owner = uid;
    return &known->event;
}

/* An event's values, with each text in the kernel's own memory. */
struct sonde_copied_values {
    uint64_t values[SONDE_MAX_EVENT_FIELDS];
    uint16_t sizes[SONDE_MAX_EVENT_FIELDS];
    size_t count;
    char texts[SONDE_MAX_EVENT_TEXT];
};

static bool sonde_copy_values(struct sonde_copied_values *to, const char *types, uintptr_t from)
{
    struct sonde_event_value given[SONDE_MAX_EVENT_FIELDS];
    size_t used = 0;

    to->count = 0;
    if (!sonde_port_copy_in(given, from, sonde_text_size(types) * sizeof *given))
        return false;
    for (size_t i = 0; types[i]; to->count = ++i) {
        uint64_t value = given[i].value;
        to->sizes[i] = value > SONDE_MAX_EVENT_TEXT ? SONDE_MAX_EVENT_TEXT + 1 : (uint16_t)value;
        to->values[i] = types[i] == 's' ? (uintptr_t)(to->texts + used) : value;
        if (types[i] != 's')
            continue;
        size_t size = sonde_fit_text(to->sizes[i], used);
        if (!sonde_port_copy_in(to->texts + used, (uintptr_t)given[i].text, size))
            return false;
        used += size;
    }
    return true;
}

int sonde_call_provide(const struct sonde_process *caller, uint32_t index, uintptr_t values)
{
    /* An event that cannot be described is still counted. */
    static const struct sonde_event_definition unknown = {UINTPTR_MAX, 0, ""};
    const struct sonde_event_definition *event = sonde_find_event(index, caller->uid);
    struct sonde_copied_values copied;
    struct sonde_registers user;
    struct sonde_hook *hook;
    int error = event ? 0 : -SONDE_EINVAL;

    event = event ? event : &unknown;
    if (!sonde_copy_values(&copied, event->types, values))
        error = -SONDE_EFAULT;
    if (sonde_port_user_registers(&user) && (hook = SONDE_ENTER(SONDE_PROVIDER))) {
        sonde_copy(hook->text_sizes, copied.sizes, copied.count * sizeof *copied.sizes);
        sonde_write_event(hook, event, copied.values, copied.count, &user);
    }
    return error;
}

int sonde_call_select(struct sonde_recording *recording, uintptr_t address, size_t size)
{
    char text[SONDE_MAX_SELECTION + 1];
    struct sonde_selection selection;
    struct sonde_part part;

    if (size > SONDE_MAX_SELECTION)
        return -SONDE_E2BIG;
    if (!sonde_port_copy_in(text, address, size))
        return -SONDE_EFAULT;
    text[size] = '\0';
    selection.count = 0;
    if (size && !sonde_read_selection(text, &selection, &part))
        return -SONDE_EINVAL;
    return sonde_select_providers(recording, &selection);
}

/* Where the rules are too many, one that selects everything leaves the choice to the kernel. */
static void sonde_add_rules(struct sonde_selection *to, const struct sonde_selection *from)
{
    for (size_t i = 0; i < from->count; i++) {
        struct sonde_part part;
        if (to->count < SONDE_MAX_RULES)
            sonde_copy(&to->rules[to->count++], &from->rules[i], sizeof from->rules[i]);
        else
            sonde_read_selection("*", to, &part);
    }
}

void sonde_fill_bulletin(const struct sonde_process *process, struct sonde_bulletin *bulletin)
{
    bulletin->mask = 0;
    bulletin->selection.count = 0;
    SONDE_EACH_RECORDING(recording) {
        if (!recording->is_on || !(recording->member_bit & process->recordings))
            continue;
        bulletin->mask |= recording->mask;
        if (recording->mask & SONDE_MASK(SONDE_PROVIDER))
            sonde_add_rules(&bulletin->selection, &recording->selection);
    }
}

#endif
