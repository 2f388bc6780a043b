/* The inside of a FILE. */
#ifndef LIBC_STREAM_H
#define LIBC_STREAM_H

#include <stdbool.h>
#include <stdio.h>

enum flush_rule {
    FLUSH_NEVER, /* the stream reads */
    FLUSH_WHEN_FULL,
    FLUSH_EACH_LINE,
    FLUSH_EACH_CALL,
    FLUSH_UNDECIDED, /* by line if it turns out to be a terminal */
};

struct stream {
    int fd;
    enum flush_rule rule;
    bool failed;
    size_t position; /* of the next byte to read */
    size_t filled;
    char *buffer; /* of BUFSIZ bytes */
    struct stream *next_opened;
};

/* An output call appends its pieces and then finishes, so that a message is one write. */
void __stream_append(FILE *stream, const char *bytes, size_t size);
int __stream_finish(FILE *stream);

#endif
