/* What the reader's tests share: opening bytes, and seeing a profile as text. */
#ifndef TESTS_READER_OPENED_H
#define TESTS_READER_OPENED_H

#include "check.h"
#include "model/model.h"
#include "reader/forge.h"

#include <inttypes.h>

/* They last until the next use, so that a failed check leaks nothing. */
static struct sonde_profile *opened;
static struct sonde_buffer opened_bytes;
static struct sonde_error open_error;

/* From a copy of exactly that size, so that the sanitizer sees any read beyond it. */
static inline struct sonde_profile *try_open(const void *bytes, size_t size, unsigned recording)
{
    uint8_t *copy = sonde_allocate(size, 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    sonde_profile_close(opened);
    sonde_buffer_free(&opened_bytes);
    opened_bytes = (struct sonde_buffer){copy, size, size};
    struct sonde_open_options options = {.recording = recording};
    return opened = sonde_profile_open_memory(copy, size, &options, &open_error);
}

static inline const struct sonde_facts *open_bytes(const void *bytes, size_t size)
{
    if (!try_open(bytes, size, 0))
        FAIL("%s", open_error.message);
    return sonde_profile_facts(opened);
}

static inline const struct sonde_facts *open_text(const char *text)
{
    return open_bytes(text, strlen(text));
}

static inline const struct sonde_facts *open_forged(struct forge *forge)
{
    const struct sonde_facts *facts = open_bytes(forge->file.items, forge->file.count);
    sonde_buffer_free(&forge->file);
    return facts;
}

static inline void put_story_line(struct sonde_output *story, const struct sonde_event *event)
{
    sonde_put_format(story, "%" PRIu64 " ", event->time_ns);
    if (event->type != SONDE_TYPE_LOST)
        sonde_put_format(story, "%s/%" PRId64 " ", event->command, event->thread->tid);
    sonde_put(story, sonde_type_names[event->type]);
    struct sonde_value values[SONDE_MOST_VALUES];
    for (size_t i = 0, count = sonde_event_values(event, values); i < count; i++) {
        if (values[i].is_absent)
            continue;
        if (values[i].kind == SONDE_VALUE_TEXT || values[i].kind == SONDE_VALUE_REAL)
            sonde_put_format(story, " %s=%s", values[i].name, values[i].text);
        else
            sonde_put_format(story, " %s=%" PRId64, values[i].name, (int64_t)values[i].number);
    }
    const struct sonde_frame *const *frames;
    for (size_t i = 0, depth = sonde_profile_frames(opened, event->stack, &frames); i < depth; i++)
        sonde_put_format(story, " <%s%s", frames[i]->function->name,
                         frames[i]->is_kernel ? "_k" : "");
    unsigned flags = sonde_profile_stack(opened, event->stack).flags;
    sonde_put(story, flags & SONDE_STACK_IS_CUT ? " cut" : "");
    sonde_put(story, flags & SONDE_STACK_IS_BROKEN ? " broken\n" : "\n");
}

/* The events of these types, one to a line. It lasts until the next call. */
static inline const char *story_of(uint64_t types)
{
    static struct sonde_output story = {.descriptor = -1};
    story.buffer.count = 0;
    sonde_profile_rewind(opened, types);
    for (const struct sonde_event *event; (event = sonde_profile_next(opened));)
        put_story_line(&story, event);
    return sonde_buffer_text(&story.buffer);
}

static inline const char *dump_of_opened(void)
{
    static struct sonde_output dump = {.descriptor = -1};
    dump.buffer.count = 0;
    CHECK(sonde_profile_write_dump(opened, SONDE_EVERY_TYPE, &dump, NULL));
    return sonde_buffer_text(&dump.buffer);
}

/* Checks the story of the open recording, and that its JSON dump tells the same one. */
#define CHECK_STORY(types, expected)                                              \
    do {                                                                          \
        CHECK_TEXT(story_of(types), expected);                                    \
        open_text(dump_of_opened());                                              \
        CHECK_TEXT(story_of(types), expected);                                    \
        CHECK(strlen(dump_of_opened()) == opened_bytes.count &&                   \
              !memcmp(dump_of_opened(), opened_bytes.items, opened_bytes.count)); \
    } while (0)

static inline bool has_warning(const char *part)
{
    const char *warning;
    for (size_t i = 0; (warning = sonde_profile_warning(opened, i)); i++)
        if (strstr(warning, part))
            return true;
    return false;
}

#define ONLY(type) SONDE_TYPE_BIT(SONDE_TYPE_##type)
#define GIGAHERTZ 1000000000

#endif
