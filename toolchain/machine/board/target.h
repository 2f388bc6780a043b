/* A machine whose memory is searched through a socket: QEMU's QMP, or any gdb server. */
#ifndef MACHINE_BOARD_TARGET_H
#define MACHINE_BOARD_TARGET_H

#include "machine/capture.h"
#include "machine/foreign/gdb.h"
#include "symbols/elf.h"

struct memory_range {
    uint64_t start, size;
};

/* The caller sets the first group, and zeroes the rest. */
struct target {
    const char *address;
    /* What a gdb server is asked for. Without ranges, it is the kernel's data. */
    SONDE_ARRAY(struct memory_range) ranges;
    const char *kernel_path; /* may be NULL */
    bool is_searched_again;

    bool speaks_qmp, speaks_gdb;
    struct gdb gdb;
    uint64_t unreadable_bytes; /* in the last search */
};

/* A socket's path, or [HOST]:PORT where no file has that name. */
bool target_is_address(const char *name);
/* Adds the chunks that lie in its memory. It is stopped meanwhile, and then goes on. */
bool target_search(struct target *target, struct capture *capture, struct sonde_error *error);
/* The same for a kernel's data, through a server that has stopped it. False if some is missing. */
bool target_search_data(struct gdb *gdb, const struct sonde_elf *kernel, struct capture *capture);
void target_close(struct target *target);

#endif
