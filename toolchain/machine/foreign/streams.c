/* Passes bytes between the user and QEMU, and keeps a port's framed lines off the screen. */
#include "machine/foreign/streams.h"

#include "machine/system.h"
#include "machine/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    ESCAPE_KEY = 'A' & 0x1f,
    INPUT_STEP = 4096,
    /* A guest that never stops printing must not keep its own end from being noticed. */
    MOST_DRAINING_READS = 1000,
};

bool streams_open(struct streams *streams, const int user[3], int qemu[3], struct outcome *outcome,
                  struct sonde_error *error)
{
    int input[2] = {-1, -1}, output[2] = {-1, -1}, errors[2] = {-1, -1};
    bool is_open = host_pipe(input, error) && host_pipe(output, error) && host_pipe(errors, error);
    *streams = (struct streams){
        .outcome = outcome,
        .sources = {[FROM_OUTPUT] = {.descriptor = output[0], .shown_on = user[STDOUT_FILENO]},
                    [FROM_ERROR] = {.descriptor = errors[0], .shown_on = user[STDERR_FILENO]},
                    [FROM_FILE] = {.descriptor = -1, .shown_on = -1}},
        .output_time = host_time_ns(),
        .user_input = user[STDIN_FILENO],
        .guest_input = input[1],
    };
    fcntl(input[1], F_SETFL, O_NONBLOCK);
    memcpy(qemu, (int[]){input[0], output[1], errors[1]}, 3 * sizeof *qemu);
    return is_open;
}

void streams_pass_input(struct streams *streams, bool is_multiplexed)
{
    streams->passes_input = true;
    if (!isatty(streams->user_input))
        return;
    streams->is_keyboard = terminal_is_ours();
    streams->is_multiplexed = streams->is_keyboard && is_multiplexed;
    if (streams->is_multiplexed)
        terminal_make_raw();
    else if (streams->is_keyboard)
        terminal_make_nearly_raw();
    else
        streams->user_input = -1;
}

const char *streams_ending_keys(const struct streams *streams)
{
    return streams->is_multiplexed ? "Ctrl-A X" : "Ctrl-C";
}

static void write_typed(struct streams *streams)
{
    struct sonde_buffer *typed = &streams->typed;
    ssize_t written = typed->count ? write(streams->guest_input, typed->items, typed->count) : 0;
    sonde_buffer_drop(typed, SONDE_MAX(written, 0));
}

void streams_type(struct streams *streams, const void *bytes, size_t size)
{
    sonde_buffer_append(&streams->typed, bytes, size);
    write_typed(streams);
}

/* QEMU would exit at once on Ctrl-A X, and take the guest's memory with it. */
static void take_key(struct streams *streams, uint8_t key)
{
    bool was_escaped = streams->is_escaped;
    streams->is_escaped = key == ESCAPE_KEY && !was_escaped;
    if (was_escaped && (key == 'x' || key == 'X'))
        outcome_decide_as(streams->outcome, SONDE_ENDING_STOPPED, 0, NULL);
    else if (was_escaped)
        streams_type(streams, (uint8_t[]){ESCAPE_KEY, key}, 2);
    else if (!streams->is_escaped)
        streams_type(streams, &key, 1);
}

static void read_input(struct streams *streams)
{
    uint8_t bytes[INPUT_STEP];
    ssize_t size = read(streams->user_input, bytes, sizeof bytes);
    if (size <= 0) {
        streams->user_input = -1;
        return;
    }
    streams->has_passed_input = true;
    for (ssize_t i = 0; streams->is_multiplexed && i < size; i++)
        take_key(streams, bytes[i]);
    if (!streams->is_multiplexed)
        streams_type(streams, bytes, size);
}

static bool read_source(struct streams *streams, struct source *source)
{
    uint8_t bytes[HOST_READ_SIZE];
    ssize_t size = read(source->descriptor, bytes, sizeof bytes);
    if (size <= 0) {
        if (source != &streams->sources[FROM_FILE])
            host_close(&source->descriptor);
        return false;
    }
    struct sonde_buffer *heard = &streams->heard;
    size_t start = heard->count;
    streams->output_time = host_time_ns();
    if (streams->traps && source == &streams->sources[FROM_ERROR])
        traps_read(streams->traps, sonde_bytes_of(bytes, size));
    serial_tap_split(&source->tap, sonde_bytes_of(bytes, size), &streams->frames, heard);
    if (heard->count > start)
        streams->is_at_prompt = heard->items[heard->count - 1] != '\n';
    if (source->shown_on < 0 || heard->count == start)
        return true;
    streams->has_printed |= source == &streams->sources[FROM_OUTPUT];
    if (!outcome_forward(streams->outcome, source->shown_on, heard->items + start,
                         heard->count - start))
        source->shown_on = -1;
    return true;
}

bool streams_pump(struct streams *streams, int timeout_ms)
{
    struct source *sources = streams->sources;
    bool takes_input = streams->passes_input && (streams->is_keyboard || !streams->typed.count);
    struct pollfd watched[] = {
        [FROM_OUTPUT] = {.fd = sources[FROM_OUTPUT].descriptor, .events = POLLIN},
        [FROM_ERROR] = {.fd = sources[FROM_ERROR].descriptor, .events = POLLIN},
        [FROM_FILE] = {.fd = takes_input ? streams->user_input : -1, .events = POLLIN},
    };
    /* A file always polls as ready, so its place goes to the input, and it is read often. */
    bool has_file = sources[FROM_FILE].descriptor >= 0;
    poll(watched, SONDE_COUNT(watched), has_file ? SONDE_MIN(timeout_ms, 1) : timeout_ms);
    bool has_read = has_file && read_source(streams, &sources[FROM_FILE]);
    for (size_t i = 0; i < FROM_FILE; i++)
        has_read |= watched[i].revents && read_source(streams, &sources[i]);
    if (watched[FROM_FILE].revents)
        read_input(streams);
    write_typed(streams);
    return has_read;
}

void streams_drain(struct streams *streams)
{
    for (int i = 0; i < MOST_DRAINING_READS && streams_pump(streams, 0); i++)
        continue;
}

const char *streams_panic_line(const struct streams *streams)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (*streams->sources[i].tap.panic_line)
            return streams->sources[i].tap.panic_line;
    return NULL;
}

void streams_close(struct streams *streams)
{
    if (!streams->outcome)
        return;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        host_close(&streams->sources[i].descriptor);
    host_close(&streams->guest_input);
    sonde_buffer_free(&streams->frames);
    sonde_buffer_free(&streams->heard);
    sonde_buffer_free(&streams->typed);
}
