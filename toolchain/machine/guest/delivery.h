/* Receives the files that the guest wrote. No name can lead out of the folder that was given. */
#ifndef MACHINE_GUEST_DELIVERY_H
#define MACHINE_GUEST_DELIVERY_H

#include "machine/guest/link.h"

struct delivery {
    int root; /* -1: files are only counted */
    size_t file_count;
    bool is_complete;

    /* The entry that is arriving. */
    struct link_file entry;
    char path[LINK_PATH_LIMIT];
    size_t entry_size, path_size;
    int folder, file;
};

/* Makes the folder and its parents if they are missing. `folder` may be NULL. */
bool delivery_open(struct delivery *delivery, const char *folder, struct sonde_error *error);
bool delivery_receive(struct delivery *delivery, const void *bytes, size_t size,
                      struct sonde_error *error);
/* Removes a file that has arrived only in part. */
void delivery_close(struct delivery *delivery);

#endif
