/* Keeps a recording's strings. */
#include "names.h"

struct sonde_kept_name {
    size_t offset, size;
};

static void sonde_keep_name(struct sonde_heap *heap, struct sonde_names *names,
                            struct sonde_kept_name *name, struct sonde_slice text)
{
    if (!sonde_vector_reserve(heap, &names->text, names->text.count + text.size))
        return;
    name->offset = names->text.count;
    name->size = text.size;
    sonde_copy((uint8_t *)names->text.items + name->offset, text.bytes, text.size);
    names->text.count += text.size;
}

static struct sonde_slice sonde_name_text(const struct sonde_names *names,
                                          const struct sonde_kept_name *name)
{
    if (name->size == 0)
        return sonde_slice_of("", 0);
    return sonde_slice_of((const uint8_t *)names->text.items + name->offset, name->size);
}

static bool sonde_slices_equal(struct sonde_slice one, struct sonde_slice other)
{
    size_t same = 0;
    while (same < one.size && same < other.size && one.bytes[same] == other.bytes[same])
        same++;
    return same == one.size && same == other.size;
}

/* Index 0 is always the empty string. */
static size_t sonde_first_file_index(const struct sonde_names *names)
{
    return names->registered.count ? names->registered.count : 1;
}

void sonde_names_register(struct sonde_heap *heap, struct sonde_names *names, size_t index,
                          struct sonde_slice text)
{
    if (index == 0)
        return;
    struct sonde_kept_name *name =
        (struct sonde_kept_name *)sonde_vector_at(heap, &names->registered, index, sizeof *name);
    if (name && name->size == 0)
        sonde_keep_name(heap, names, name, text);
}

size_t sonde_names_file(struct sonde_heap *heap, struct sonde_names *names, struct sonde_slice path)
{
    uint64_t key = (uint64_t)sonde_checksum(0, path.bytes, path.size) << 32;
    for (; path.size > 0 && !heap->has_failed; key++) {
        struct sonde_kept_name *name =
            (struct sonde_kept_name *)sonde_lookup_item(heap, &names->files, key, sizeof *name);
        if (name && name->size == 0)
            sonde_keep_name(heap, names, name, path);
        if (name && sonde_slices_equal(sonde_name_text(names, name), path))
            return sonde_first_file_index(names) +
                   (size_t)(name - (struct sonde_kept_name *)names->files.items.items);
    }
    return 0;
}

size_t sonde_names_count(const struct sonde_names *names)
{
    return sonde_first_file_index(names) + names->files.items.count;
}

struct sonde_slice sonde_names_at(const struct sonde_names *names, uint64_t index)
{
    const struct sonde_vector *list = &names->registered;
    if (index >= list->count) {
        index -= sonde_first_file_index(names);
        list = &names->files.items;
    }
    if (index >= list->count)
        return sonde_slice_of("", 0);
    return sonde_name_text(names, (const struct sonde_kept_name *)list->items + (size_t)index);
}

void sonde_names_free(struct sonde_heap *heap, struct sonde_names *names)
{
    sonde_vector_free(heap, &names->text);
    sonde_vector_free(heap, &names->registered);
    sonde_lookup_free(heap, &names->files);
}
