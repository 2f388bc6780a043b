/* Finds the separate debug file of a stripped object, by build ID or by debug link. */
#include "symbols/internal.h"

static const char DEBUG_FOLDER[] = "/usr/lib/debug";

struct debug_link {
    const char *name;
    uint32_t checksum;
};

static struct debug_link read_link(const struct sonde_elf *elf)
{
    const struct sonde_elf_section *section = sonde_elf_section(elf, ".gnu_debuglink");
    if (!section || !section->bytes)
        return (struct debug_link){0};
    struct sonde_bytes bytes = sonde_bytes_of(section->bytes, section->size);
    struct debug_link link = {.name = sonde_bytes_string(&bytes)};
    sonde_bytes_take(&bytes, -(strlen(link.name) + 1) & 3);
    link.checksum = sonde_bytes_integer(&bytes, 4);
    return bytes.failed || strchr(link.name, '/') ? (struct debug_link){0} : link;
}

static uint32_t crc32_of(struct sonde_file file)
{
    const uint32_t polynomial = 0xedb88320;
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t byte = 0; byte < SONDE_COUNT(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? polynomial : 0);
    }
    for (size_t i = 0; i < file.size; i++)
        sum = sum >> 8 ^ table[(sum ^ file.bytes[i]) & 0xff];
    return ~sum;
}

static bool has_debug_information(const struct sonde_object *object)
{
    return sonde_elf_section(&object->elf, ".debug_info") ||
           sonde_elf_section(&object->elf, ".zdebug_info");
}

static bool take_if_matching(struct sonde_object *object, struct sonde_object *candidate,
                             struct debug_link link)
{
    if (!candidate || candidate == object || candidate->is_listing ||
        !(has_debug_information(candidate) ||
          (candidate->elf.symbol_tables[0] && !object->elf.symbol_tables[0])))
        return false;
    bool matches = object->elf.build_id[0]
                       ? strcmp(object->elf.build_id, candidate->elf.build_id) == 0
                       : link.name && crc32_of(candidate->file) == link.checksum;
    if (matches)
        object->debug = candidate;
    else if (link.name && strcmp(sonde_base_name(candidate->path), link.name) == 0)
        sonde_finder_warn(object->finder,
                          "Refused %s: it is not the debug file of this build of %s.",
                          candidate->path, sonde_base_name(object->name));
    return matches;
}

char *sonde_system_debug_path(const char *root, const char *build_id)
{
    size_t length = strlen(build_id);
    if (!root || length < 3 || strspn(build_id, "0123456789abcdef") != length)
        return NULL;
    return sonde_format("%s%s/.build-id/%.2s/%s.debug", root, DEBUG_FOLDER, build_id, build_id + 2);
}

static bool try_path(struct sonde_object *object, char *path, struct debug_link link)
{
    return take_if_matching(object, sonde_object_try(object->finder, path), link);
}

/* The places that gdb looks in. */
static bool follow_link(struct sonde_object *object, struct debug_link link)
{
    const char *path = object->path, *name = object->name, *sysroot = object->finder->sysroot;
    int folder = (int)(sonde_base_name(path) - path),
        guest_folder = (int)(sonde_base_name(name) - name);
    return try_path(object, sonde_format("%.*s%s", folder, path, link.name), link) ||
           try_path(object, sonde_format("%.*s.debug/%s", folder, path, link.name), link) ||
           try_path(object,
                    sonde_format("%s%s/%.*s%s", sysroot ? sysroot : "", DEBUG_FOLDER, guest_folder,
                                 name, link.name),
                    link);
}

void sonde_find_debug_file(struct sonde_object *object)
{
    struct sonde_finder *finder = object->finder;
    if (object->is_listing || has_debug_information(object))
        return;
    struct debug_link link = read_link(&object->elf);
    const char *build_id = object->elf.build_id;
    for (size_t i = 0; i < finder->offered.count; i++)
        if (take_if_matching(object, finder->offered.items[i], link))
            return;
    if (try_path(object, sonde_cache_path(sonde_object_identity(object), true), link) ||
        try_path(object, sonde_cache_path(build_id, false), link) ||
        try_path(object, sonde_system_debug_path(finder->sysroot, build_id), link) ||
        try_path(object, sonde_system_debug_path("", build_id), link))
        return;
    if (link.name && !object->is_packed)
        follow_link(object, link);
}
