/* Reading directories. */
#ifndef _DIRENT_H
#define _DIRENT_H

#include <limits.h>
#include <stdint.h>

typedef struct directory DIR;

struct dirent {
    uint64_t d_ino;
    int64_t d_off;
    unsigned short d_reclen;
    unsigned char d_type;
    char d_name[NAME_MAX + 1];
};

DIR *opendir(const char *path);
struct dirent *readdir(DIR *directory);
int closedir(DIR *directory);

#endif
