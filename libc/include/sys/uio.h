/* Reading into several blocks at once. */
#ifndef _SYS_UIO_H
#define _SYS_UIO_H

#include <sys/types.h>

struct iovec {
    void *iov_base;
    size_t iov_len;
};

ssize_t preadv(int fd, const struct iovec *blocks, int count, off_t offset);

#endif
