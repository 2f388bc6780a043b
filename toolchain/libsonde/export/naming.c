/* Names events. */
#include "export/naming.h"

#include "analysis/syscall_names.h"

static const char *provided_name(const struct sonde_description *description,
                                 struct sonde_buffer *storage)
{
    storage->count = 0;
    sonde_buffer_append(storage, description->provider, strlen(description->provider));
    sonde_buffer_append(storage, "/", 1);
    sonde_buffer_append(storage, description->name, strlen(description->name));
    return sonde_buffer_text(storage);
}

const char *sonde_event_name(const struct sonde_profile *profile, const struct sonde_event *event,
                             struct sonde_buffer *storage)
{
    switch (event->type) {
    case SONDE_TYPE_SYSCALL:
        SONDE_RESERVE(*storage, SONDE_SYSCALL_NAME_SIZE);
        return sonde_syscall_name(sonde_profile_facts(profile), event, (char *)storage->items);
    case SONDE_TYPE_SIGNPOST:
        return event->signpost.name;
    case SONDE_TYPE_FILESYSTEM:
        return event->filesystem.operation;
    case SONDE_TYPE_PROBE:
        return event->probe.function;
    case SONDE_TYPE_PROVIDER:
        return provided_name(event->provider.description, storage);
    case SONDE_TYPE_INTERRUPT:
        return *event->interrupt.name ? event->interrupt.name : sonde_type_names[event->type];
    case SONDE_TYPE_LOCK:
        return *event->lock.name ? event->lock.name : sonde_type_names[event->type];
    default:
        return sonde_type_names[event->type];
    }
}
