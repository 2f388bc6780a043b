/* demo [PICTURES]: something to profile. Three processes, joined by pipes, make some pictures. */
#include "demo.h"
#include <err.h>
#include <fcntl.h>
#include <profiling.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_PICTURES = 16,
    RECORD_SIZE = 8
};

static int picture_count;

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        err(1, "cannot allocate");
    return memory;
}

STEP static void send_picture(int fd, const struct picture *picture)
{
    for (int row = 0; row < HEIGHT; row++)
        if (write(fd, picture->pixels[row], WIDTH) != WIDTH)
            err(1, "cannot send a picture");
}

STEP static struct picture *receive_picture(int fd)
{
    struct picture *picture = allocate(sizeof *picture);
    for (size_t done = 0; done < sizeof *picture;) {
        ssize_t size = read(fd, (char *)picture + done, sizeof *picture - done);
        if (size <= 0)
            errx(1, "a picture did not arrive");
        done += size;
    }
    return picture;
}

/* Writes far too little at a time: a mistake for the profile to show. */
STEP static void save_file(int number, const uint8_t *bytes, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/picture-%02d.lz", number);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    for (size_t done = 0; done < size; done += RECORD_SIZE)
        if (write(fd, bytes + done, size - done < RECORD_SIZE ? size - done : RECORD_SIZE) < 0)
            err(1, "%s", path);
    close(fd);
    unlink(path);
}

STEP static void draw_pictures(int output)
{
    for (int number = 0; number < picture_count; number++) {
        struct picture *picture = allocate(sizeof *picture);
        int span = perf_span_begin("draw", number);
        render_fractal(picture, number);
        perf_span_end(span);
        send_picture(output, picture);
        free(picture);
    }
}

STEP static void filter_pictures(int input, int output)
{
    for (int number = 0; number < picture_count; number++) {
        struct picture *sharp = receive_picture(input), *blurred = allocate(sizeof *blurred);
        int span = perf_span_begin("filter", number);
        blur(sharp, blurred);
        equalize(blurred);
        perf_span_end(span);
        send_picture(output, blurred);
        free(sharp);
        free(blurred);
    }
}

/* Never frees the pictures: a leak for the profile to show. */
STEP static void store_pictures(int input)
{
    size_t total = 0;
    uint32_t sum = 0;
    for (int number = 0; number < picture_count; number++) {
        const struct picture *picture = receive_picture(input);
        uint8_t *packed = allocate(2 * sizeof *picture);
        int span = perf_span_begin("store", number);
        size_t size = compress(picture, packed);
        sum ^= checksum(packed, size);
        save_file(number, packed, size);
        perf_span_end(span);
        perf_signpost("picture done", size);
        total += size;
        free(packed);
    }
    printf("%d pictures, packed into %zu bytes, checksum %08x\n", picture_count, total, sum);
}

/* Forks with a pipe from child to parent. Gives each its own end, and is true in the child. */
static bool start_stage(int *end)
{
    int ends[2];
    pid_t pid = pipe(ends) < 0 ? -1 : fork();
    if (pid < 0)
        err(1, "cannot start a process");
    bool is_child = pid == 0;
    *end = ends[is_child];
    close(ends[!is_child]);
    return is_child;
}

int main(int argc, char **argv)
{
    picture_count = argc > 1 ? atoi(argv[1]) : DEFAULT_PICTURES;
    if (picture_count <= 0)
        errx(2, "usage: demo [PICTURES]");
    int drawn, filtered;
    if (start_stage(&drawn)) {
        draw_pictures(drawn);
    } else if (start_stage(&filtered)) {
        filter_pictures(drawn, filtered);
    } else {
        store_pictures(filtered);
        while (wait(NULL) > 0)
            continue;
    }
    return 0;
}
