/* Buffered streams. */
#include "stream.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char standard_buffers[3][BUFSIZ];
static FILE standard_streams[] = {
    {.fd = STDIN_FILENO, .rule = FLUSH_NEVER, .buffer = standard_buffers[0]},
    {.fd = STDOUT_FILENO, .rule = FLUSH_UNDECIDED, .buffer = standard_buffers[1]},
    {.fd = STDERR_FILENO, .rule = FLUSH_EACH_CALL, .buffer = standard_buffers[2]},
};
FILE *const stdin = &standard_streams[0];
FILE *const stdout = &standard_streams[1];
FILE *const stderr = &standard_streams[2];

static FILE *opened;

FILE *fdopen(int fd, const char *mode)
{
    FILE *stream = malloc(sizeof *stream + BUFSIZ);
    if (!stream)
        return NULL;
    *stream = (FILE){
        .fd = fd,
        .rule = *mode == 'r' ? FLUSH_NEVER : FLUSH_WHEN_FULL,
        .buffer = (char *)(stream + 1),
        .next_opened = opened,
    };
    opened = stream;
    return stream;
}

FILE *fopen(const char *path, const char *mode)
{
    int flags = *mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | (*mode == 'a' ? O_APPEND : O_TRUNC);
    int fd = open(path, flags | (strchr(mode, 'e') ? O_CLOEXEC : 0), 0666);
    if (fd < 0)
        return NULL;
    FILE *stream = fdopen(fd, mode);
    if (!stream)
        close(fd);
    return stream;
}

static int flush(FILE *stream)
{
    if (stream->rule == FLUSH_NEVER)
        return 0;
    size_t size = stream->filled;
    stream->filled = 0;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(stream->fd, stream->buffer + done, size - done);
        if (written >= 0) {
            done += written;
        } else if (errno != EINTR) {
            stream->failed = true;
            return EOF;
        }
    }
    return 0;
}

int fflush(FILE *stream)
{
    if (stream)
        return flush(stream);
    int result = flush(stdout);
    for (stream = opened; stream; stream = stream->next_opened)
        result |= flush(stream);
    return result;
}

int fclose(FILE *stream)
{
    int result = flush(stream);
    result |= close(stream->fd);
    for (FILE **link = &opened; *link; link = &(*link)->next_opened) {
        if (*link == stream) {
            *link = stream->next_opened;
            free(stream);
            break;
        }
    }
    return result;
}

int ferror(FILE *stream)
{
    return stream->failed;
}

int fgetc(FILE *stream)
{
    if (stream->position == stream->filled) {
        ssize_t size = read(stream->fd, stream->buffer, BUFSIZ);
        stream->failed |= size < 0;
        if (size <= 0)
            return EOF;
        stream->position = 0;
        stream->filled = size;
    }
    return (unsigned char)stream->buffer[stream->position++];
}

char *fgets(char *line, int size, FILE *stream)
{
    int length = 0, character = 0;
    while (length + 1 < size && character != '\n' && (character = fgetc(stream)) != EOF)
        line[length++] = (char)character;
    line[length] = '\0';
    return length ? line : NULL;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream)
{
    size_t done = 0;
    for (int byte; done < size * count && (byte = fgetc(stream)) != EOF; done++)
        ((char *)items)[done] = (char)byte;
    return size ? done / size : 0;
}

void __stream_append(FILE *stream, const char *bytes, size_t size)
{
    while (size) {
        if (stream->filled == BUFSIZ)
            flush(stream);
        size_t room = BUFSIZ - stream->filled, piece = size < room ? size : room;
        memcpy(stream->buffer + stream->filled, bytes, piece);
        stream->filled += piece;
        bytes += piece;
        size -= piece;
    }
}

int __stream_finish(FILE *stream)
{
    if (stream->rule == FLUSH_UNDECIDED) {
        int error = errno;
        stream->rule = isatty(stream->fd) ? FLUSH_EACH_LINE : FLUSH_WHEN_FULL;
        errno = error;
    }
    if (stream->rule == FLUSH_EACH_CALL ||
        (stream->rule == FLUSH_EACH_LINE && memchr(stream->buffer, '\n', stream->filled)))
        flush(stream);
    return stream->failed ? EOF : 0;
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    __stream_append(stream, items, size * count);
    return __stream_finish(stream) == 0 ? count : 0;
}

int fputs(const char *text, FILE *stream)
{
    __stream_append(stream, text, strlen(text));
    return __stream_finish(stream);
}

int fputc(int character, FILE *stream)
{
    unsigned char byte = (unsigned char)character;
    return fwrite(&byte, 1, 1, stream) ? byte : EOF;
}

int putchar(int character)
{
    return fputc(character, stdout);
}

int puts(const char *text)
{
    __stream_append(stdout, text, strlen(text));
    return putchar('\n');
}
