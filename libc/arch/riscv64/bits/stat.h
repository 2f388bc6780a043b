/* The kernel's struct stat on riscv64. */
#ifndef _BITS_STAT_H
#define _BITS_STAT_H

#include <time.h>

struct stat {
    unsigned long st_dev, st_ino;
    mode_t st_mode;
    unsigned st_nlink;
    uid_t st_uid;
    gid_t st_gid;
    unsigned long st_rdev, __padding;
    off_t st_size;
    int st_blksize;
    long st_blocks;
    struct timespec st_atim, st_mtim, st_ctim;
    long __unused;
};

#endif
