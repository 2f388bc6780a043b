/* A guest's memory, in a file that sonde holds: it can be read even after QEMU has died. */
#ifndef MACHINE_RAM_H
#define MACHINE_RAM_H

#include "machine/capture.h"
#include "machine/emulator.h"

struct ram {
    int file;
    uint64_t size;
};

/* Makes the file, and adds the options that have QEMU use it. */
bool ram_share(struct ram *ram, uint64_t size, struct emulator *emulator,
               struct sonde_error *error);
/* Adds the chunks that lie in it. */
bool ram_search(const struct ram *ram, struct capture *capture, struct sonde_error *error);

#endif
