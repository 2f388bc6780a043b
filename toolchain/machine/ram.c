/* Shares the guest's memory with QEMU. */
#include "machine/ram.h"

#include "base/file.h"
#include "machine/system.h"

#include <inttypes.h>
#include <unistd.h>

bool ram_share(struct ram *ram, uint64_t size, struct emulator *emulator, struct sonde_error *error)
{
    *ram = (struct ram){.file = host_memory_file(error), .size = size, .is_shared = true};
    if (ram->file < 0)
        return false;
    if (ftruncate(ram->file, size) != 0)
        return sonde_fail_errno(error, "cannot make a file for the guest's memory");
    emulator_option(emulator, "-object",
                    "memory-backend-file,id=" RAM_NAME ",share=on,size=%" PRIu64
                    ",mem-path=/dev/fd/%d",
                    size, emulator_lend(emulator, ram->file));
    emulator_add(emulator, "-machine", "memory-backend=" RAM_NAME, NULL);
    return true;
}

/* An alias of a region that is there already needs no room of its own. */
void ram_add_region(struct ram *ram, struct kept_region region)
{
    region.offset = ram->size;
    for (size_t i = 0; i < ram->regions.count; i++) {
        const struct kept_region *known = &ram->regions.items[i];
        if (known->host_address == region.host_address && known->size == region.size) {
            region.offset = known->offset;
            region.host_address = 0;
            break;
        }
    }
    ram->size += region.host_address ? region.size : 0;
    SONDE_APPEND(ram->regions, region);
}

static const struct kept_region *region_at(const struct ram *ram, uint64_t address)
{
    for (size_t i = 0; i < ram->regions.count; i++)
        if (address - ram->regions.items[i].address < ram->regions.items[i].size)
            return &ram->regions.items[i];
    return NULL;
}

bool ram_has_region(const struct ram *ram, uint64_t address)
{
    return region_at(ram, address);
}

void ram_keep(struct ram *ram, pid_t emulator)
{
    ram->file = ram->regions.count ? host_memory_file(NULL) : -1;
    if (ram->file >= 0 &&
        (ftruncate(ram->file, ram->size) != 0 ||
         !keeper_watch(emulator, ram->regions.items, ram->regions.count, ram->file)))
        host_close(&ram->file);
}

bool ram_is_readable(const struct ram *ram)
{
    return ram->file >= 0 && (ram->is_shared || keeper_has_copied());
}

void ram_read(const struct ram *ram, uint64_t address, size_t size, struct sonde_buffer *bytes)
{
    const struct kept_region *region = ram_is_readable(ram) ? region_at(ram, address) : NULL;
    if (!region || size == 0)
        return;
    uint64_t place = address - region->address;
    size = SONDE_MIN(size, region->size - place);
    SONDE_RESERVE(*bytes, bytes->count + size);
    if (sonde_read_at(ram->file, region->offset + place, bytes->items + bytes->count, size))
        bytes->count += size;
}

void ram_close(struct ram *ram)
{
    keeper_release();
    host_close(&ram->file);
    free(ram->regions.items);
}

/* Pages that the guest never wrote are passed over, since reading them would allocate them. */
bool ram_search(const struct ram *ram, struct capture *capture, struct sonde_error *error)
{
    struct sonde_file memory;
    if (!sonde_file_map_descriptor(&memory, ram->file, error))
        return false;
    uint64_t start = 0, end;
    for (; host_next_written(ram->file, memory.size, &start, &end); start = end)
        capture_search(capture, memory.bytes + start, end - start,
                       SONDE_MIN(memory.size - end, SONDE_MAX_CHUNK_SIZE));
    sonde_file_unmap(&memory);
    return true;
}
