/* Reads and writes packs. The layout is in meta/docs/format.md. */
#include "symbols/pack.h"

#include "symbols/internal.h"

#include <inttypes.h>

static const uint8_t MAGIC[] = {0x89, 'S', 'O', 'N', 'P', 'K', '\r', '\n'};

enum {
    PACK_VERSION = 1,
    ALIGNMENT = 8,
    MAX_NAME_SIZE = 4096,
    MAX_MEMBERS = 4096
};

enum role {
    ROLE_RECORDING, /* the last member */
    ROLE_FOUND,     /* a binary that answers to its build ID or exact path */
    ROLE_GIVEN,     /* one that was given with --elf */
};

struct member {
    uint64_t role;
    struct sonde_bytes name, contents;
};

bool sonde_is_pack(const void *bytes, size_t size)
{
    return size >= sizeof MAGIC && memcmp(bytes, MAGIC, sizeof MAGIC) == 0;
}

static struct sonde_bytes take_padded(struct sonde_bytes *pack, uint64_t size)
{
    struct sonde_bytes taken = sonde_bytes_slice(pack, 0, size);
    sonde_bytes_take(pack, size);
    sonde_bytes_take(pack, -size % ALIGNMENT);
    return taken;
}

static bool read_member(struct sonde_bytes *pack, struct member *member, struct sonde_error *error)
{
    member->role = sonde_bytes_integer(pack, 4);
    uint64_t name_size = sonde_bytes_integer(pack, 4), size = sonde_bytes_integer(pack, 8);
    uint64_t checksum = sonde_bytes_integer(pack, 8);
    member->name = take_padded(pack, name_size);
    member->contents = take_padded(pack, size);
    if (pack->failed)
        return sonde_fail(error, "the pack is cut short");
    if (member->role > ROLE_GIVEN || name_size > MAX_NAME_SIZE ||
        sonde_hash_contents(member->contents.at, size) != checksum)
        return sonde_fail(error, "the pack is damaged");
    return true;
}

static bool offer(struct sonde_finder *finder, const struct member *member,
                  struct sonde_error *error)
{
    char *name = sonde_duplicate(member->name.at, sonde_bytes_left(&member->name));
    char *at = member->role == ROLE_GIVEN ? strrchr(name, '@') : NULL;
    uint64_t address = 0;
    bool has_address = at && sonde_starts_with(at, "@0x") && sonde_parse_number(at + 1, &address);
    if (has_address)
        *at = '\0';
    struct sonde_object *object = sonde_object_borrow(finder, name, member->contents.at,
                                                      sonde_bytes_left(&member->contents), error);
    free(name);
    if (!object)
        return sonde_fail_within(error, "in the pack");
    object->is_packed = true;
    object->is_given = member->role == ROLE_GIVEN;
    object->has_address = has_address;
    object->address = address;
    sonde_finder_offer(finder, object);
    return true;
}

bool sonde_pack_open(struct sonde_finder *finder, const void *bytes, size_t size,
                     const uint8_t **recording, size_t *recording_size, struct sonde_error *error)
{
    struct sonde_bytes pack = sonde_bytes_of(bytes, size);
    if (!sonde_is_pack(bytes, size))
        return sonde_fail(error, "not a pack");
    sonde_bytes_take(&pack, sizeof MAGIC);
    unsigned long long version = sonde_bytes_integer(&pack, 8);
    if (version > PACK_VERSION)
        return sonde_fail(error, "the pack has version %llu, and this sonde reads up to %d",
                          version, PACK_VERSION);
    for (int i = 0; i < MAX_MEMBERS; i++) {
        struct member member;
        if (!read_member(&pack, &member, error))
            return false;
        if (member.role == ROLE_RECORDING) {
            *recording = member.contents.at;
            *recording_size = sonde_bytes_left(&member.contents);
            return true;
        }
        if (!offer(finder, &member, error))
            return false;
    }
    return sonde_fail(error, "the pack holds more than the limit of %d files", MAX_MEMBERS);
}

static void put_padded(struct sonde_output *output, const void *bytes, size_t size)
{
    sonde_put_bytes(output, bytes, size);
    sonde_put_binary(output, 0, -size % ALIGNMENT);
}

static void put_member(struct sonde_output *output, enum role role, const char *name,
                       const void *bytes, size_t size)
{
    size_t name_size = strnlen(name, MAX_NAME_SIZE);
    sonde_put_binary(output, role, 4);
    sonde_put_binary(output, name_size, 4);
    sonde_put_binary(output, size, 8);
    sonde_put_binary(output, sonde_hash_contents(bytes, size), 8);
    put_padded(output, name, name_size);
    put_padded(output, bytes, size);
}

/* A given file keeps only its base name, so that a pack does not tell where it was made. */
static void put_object(struct sonde_output *output, const struct sonde_object *object)
{
    const char *name = object->is_given || object->is_perf_map || !object->is_used
                           ? sonde_base_name(object->name)
                           : object->name;
    char *full_name = object->has_address ? sonde_format("%s@0x%" PRIx64, name, object->address)
                                          : sonde_format("%s", name);
    put_member(output, object->is_given ? ROLE_GIVEN : ROLE_FOUND, full_name, object->file.bytes,
               object->file.size);
    free(full_name);
}

size_t sonde_pack_write(struct sonde_finder *finder, const void *recording, size_t size,
                        struct sonde_output *output)
{
    size_t count = 0, members = 1; /* the recording is one */
    sonde_put_bytes(output, MAGIC, sizeof MAGIC);
    sonde_put_binary(output, PACK_VERSION, 8);
    for (size_t i = 0; i < finder->objects.count; i++) {
        const struct sonde_object *object = finder->objects.items[i];
        if (!object->is_used)
            continue;
        members += object->debug ? 2 : 1;
        if (members > MAX_MEMBERS) {
            sonde_finder_warn(finder, "A pack holds %d files at most: some binaries were left out.",
                              MAX_MEMBERS);
            break;
        }
        put_object(output, object);
        if (object->debug)
            put_object(output, object->debug);
        count++;
    }
    put_member(output, ROLE_RECORDING, "", recording, size);
    return count;
}
