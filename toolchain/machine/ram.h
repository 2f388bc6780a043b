/* A guest's memory, in a file that sonde holds: it can be read even after QEMU has died. */
#ifndef MACHINE_RAM_H
#define MACHINE_RAM_H

#include "machine/capture.h"
#include "machine/emulator.h"
#include "machine/keeper.h"

#define RAM_NAME "sonde-ram"

struct ram {
    int file;
    uint64_t size;
    SONDE_ARRAY(struct kept_region)
    regions; /* where its parts lie in the guest, if that is known */
    bool is_shared;
};

/* Makes the file, and adds the options that have QEMU use it. */
bool ram_share(struct ram *ram, uint64_t size, struct emulator *emulator,
               struct sonde_error *error);
/* For boards whose memory cannot be shared: has the regions copied to the file when QEMU ends. */
void ram_add_region(struct ram *ram, struct kept_region region);
void ram_keep(struct ram *ram, pid_t emulator);
bool ram_has_region(const struct ram *ram, uint64_t address);
/* Whether the file holds the guest's memory by now. */
bool ram_is_readable(const struct ram *ram);
/* Appends up to `size` bytes from a physical address in a kept region. */
void ram_read(const struct ram *ram, uint64_t address, size_t size, struct sonde_buffer *bytes);
void ram_close(struct ram *ram);
/* Adds the chunks that lie in it. */
bool ram_search(const struct ram *ram, struct capture *capture, struct sonde_error *error);

#endif
