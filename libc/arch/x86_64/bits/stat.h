/* The kernel's struct stat on x86_64. */
#ifndef _BITS_STAT_H
#define _BITS_STAT_H

#include <time.h>

struct stat {
    unsigned long st_dev, st_ino, st_nlink;
    mode_t st_mode;
    uid_t st_uid;
    gid_t st_gid;
    unsigned long st_rdev;
    off_t st_size;
    long st_blksize, st_blocks;
    struct timespec st_atim, st_mtim, st_ctim;
    long __unused[3];
};

#endif
