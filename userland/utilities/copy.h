/* Copies one open file to another, for cat and cp. */
#ifndef UTILITIES_COPY_H
#define UTILITIES_COPY_H

#include <err.h>
#include <stdbool.h>
#include <unistd.h>

/* On failure it names the file at fault. */
static inline bool copy_bytes(int from, const char *from_name, int to, const char *to_name)
{
    static char bytes[64 * 1024];
    ssize_t size;
    while ((size = read(from, bytes, sizeof bytes)) > 0) {
        for (ssize_t done = 0, written; done < size; done += written) {
            written = write(to, bytes + done, size - done);
            if (written < 0) {
                warn("%s", to_name);
                return false;
            }
        }
    }
    if (size < 0)
        warn("%s", from_name);
    return size == 0;
}

#endif
