/* Holds on to a process at the moment that it ends, however it does, to copy memory out of it. */
#ifndef MACHINE_KEEPER_H
#define MACHINE_KEEPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct kept_region {
    uint64_t address, size; /* in the guest */
    uint64_t host_address;  /* in the process; 0 if it is copied under another address */
    uint64_t offset;        /* in the file */
};

/* When the child `process` ends, the regions are written to the file. They must last until then,
 * or until keeper_release. False where the system does not allow it. It serves one at a time. */
bool keeper_watch(pid_t process, const struct kept_region *regions, size_t count, int file);
bool keeper_has_copied(void);
/* From here on nothing is copied. */
void keeper_release(void);

#endif
