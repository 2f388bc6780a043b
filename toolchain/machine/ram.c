/* Shares the guest's memory with QEMU. */
#include "machine/ram.h"

#include "base/file.h"
#include "machine/system.h"

#include <inttypes.h>
#include <unistd.h>

bool ram_share(struct ram *ram, uint64_t size, struct emulator *emulator, struct sonde_error *error)
{
    *ram = (struct ram){host_memory_file(error), size};
    if (ram->file < 0)
        return false;
    if (ftruncate(ram->file, size) != 0)
        return sonde_fail_errno(error, "cannot make a file for the guest's memory");
    emulator_option(emulator, "-object",
                    "memory-backend-file,id=sonde-ram,share=on,size=%" PRIu64
                    ",mem-path=/dev/fd/%d",
                    size, emulator_lend(emulator, ram->file));
    emulator_add(emulator, "-machine", "memory-backend=sonde-ram", NULL);
    return true;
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
