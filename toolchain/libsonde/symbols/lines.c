/* Source lines and inlined frames, from addr2line. */
#include "symbols/internal.h"

#include <inttypes.h>
#include <stdio.h>

struct lines {
    size_t count;
    struct sonde_source_line items[];
};

static const struct lines no_lines;

static bool has_lines(const struct sonde_object *object)
{
    return sonde_elf_section(&object->elf, ".debug_line") ||
           sonde_elf_section(&object->elf, ".zdebug_line");
}

static const char *keep_text(struct sonde_object *object, const char *text)
{
    bool is_known = *text && strcmp(text, "??") != 0;
    return is_known ? sonde_intern_text(&object->finder->texts, text, strlen(text)) : NULL;
}

/* The place is "FILE:LINE", perhaps with " (discriminator N)" after it. */
static struct sonde_source_line parse_frame(struct sonde_object *object, const char *function,
                                            char *place)
{
    char *colon = strrchr(place, ':');
    if (colon)
        *colon = '\0';
    return (struct sonde_source_line){
        .function = keep_text(object, function),
        .file = keep_text(object, place),
        .line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0,
    };
}

/* Takes pairs of lines up to the next address. A lone frame without a line is only a symbol. */
static const struct lines *parse_answer(struct sonde_object *object, char **rest)
{
    SONDE_ARRAY(struct sonde_source_line) frames = {0};
    sonde_cut_line(rest);
    while (**rest && strncmp(*rest, "0x", 2) != 0) {
        const char *function = sonde_cut_line(rest);
        char *place = sonde_cut_line(rest);
        if (place)
            SONDE_APPEND(frames, parse_frame(object, function, place));
    }
    struct lines *lines = NULL;
    if (frames.count > 1 || (frames.count == 1 && frames.items[0].line)) {
        size_t size = frames.count * sizeof *frames.items;
        lines = sonde_arena_allocate(&object->arena, sizeof *lines + size);
        lines->count = frames.count;
        memcpy(lines->items, frames.items, size);
    }
    free(frames.items);
    return lines ? lines : &no_lines;
}

/* A module's addresses are asked for by section, as its sections all start at 0. */
static void ask(struct sonde_object *object, struct sonde_object *source,
                const struct sonde_elf_section *section, const uint64_t *addresses, size_t count)
{
    struct sonde_buffer input = {0}, output = {0};
    for (size_t i = 0; i < count; i++) {
        char line[sizeof "0123456789abcdef\n"];
        int length = snprintf(line, sizeof line, "%" PRIx64 "\n",
                              addresses[i] - (section ? section->address : 0));
        sonde_buffer_append(&input, line, (size_t)length);
    }
    char *choice = section ? sonde_format("--section=%s", section->name) : NULL;
    const char *const arguments[] = {"addr2line", "-afiC", "-e", SONDE_THE_OBJECT, choice, NULL};
    struct sonde_error error;
    if (sonde_run_binutils(source, arguments, &input, &output, &error)) {
        char *rest = (char *)output.items;
        for (size_t i = 0; i < count; i++)
            *sonde_map_at(&object->lines, addresses[i]) = (uintptr_t)parse_answer(object, &rest);
    } else {
        sonde_finder_warn(object->finder, "No source lines for %s: %s.", object->name,
                          error.message);
    }
    free(choice);
    sonde_buffer_free(&input);
    sonde_buffer_free(&output);
}

static int compare_addresses(const void *left, const void *right)
{
    return SONDE_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void answer_wanted(struct sonde_object *object)
{
    struct sonde_object *source = object->debug ? object->debug : object;
    const struct sonde_elf *module =
        object->elf.type == SONDE_ELF_RELOCATABLE ? &object->elf : NULL;
    const uint64_t *addresses = object->wanted_lines.items;
    size_t count = object->wanted_lines.count;
    SONDE_SORT(object->wanted_lines, compare_addresses);
    for (size_t i = 0; i < count; i++)
        *sonde_map_at(&object->lines, addresses[i]) = (uintptr_t)&no_lines;
    for (size_t first = 0, end; first < count && has_lines(source); first = end) {
        const struct sonde_elf_section *section =
            module ? sonde_elf_code_section(module, addresses[first]) : NULL;
        for (end = first + 1; end < count; end++)
            if (module && sonde_elf_code_section(module, addresses[end]) != section)
                break;
        if (section || !module)
            ask(object, source, section, addresses + first, end - first);
    }
    object->wanted_lines.count = 0;
}

void sonde_object_want_lines(struct sonde_object *object, uint64_t address)
{
    if (sonde_map_find(&object->lines, address))
        return;
    sonde_map_at(&object->lines, address);
    SONDE_APPEND(object->wanted_lines, address);
}

size_t sonde_object_lines(struct sonde_object *object, uint64_t address,
                          const struct sonde_source_line **lines)
{
    sonde_object_want_lines(object, address);
    if (!*sonde_map_at(&object->lines, address))
        answer_wanted(object);
    const struct lines *found =
        (const struct lines *)(uintptr_t)*sonde_map_at(&object->lines, address);
    *lines = found->items;
    return found->count;
}
