/* Reads a serial device: its frames and framed lines become chunks, and the rest is shown. */
#define _DEFAULT_SOURCE /* for the speeds above 38,400 baud */
#define _DARWIN_C_SOURCE
#include "machine/board/serial_line.h"

#include "base/file.h"
#include "machine/foreign/serial_tap.h"
#include "machine/system.h"
#include "machine/terminal.h"
#include "read/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <termios.h>
#include <unistd.h>

enum {
    /* A snapshot states its stop first, so more may follow that. */
    QUIET_AFTER_STOP_MS = 2000
};

static const struct {
    uint64_t baud;
    speed_t code;
} speeds[] = {
    {1200, B1200},       {2400, B2400},       {4800, B4800},       {9600, B9600},
    {19200, B19200},     {38400, B38400},     {57600, B57600},     {115200, B115200},
    {230400, B230400},
#ifdef __linux__
    {460800, B460800},   {500000, B500000},   {921600, B921600},   {1000000, B1000000},
    {1500000, B1500000}, {2000000, B2000000}, {3000000, B3000000}, {4000000, B4000000},
#endif
};

struct line {
    int device;
    bool is_terminal, takes_input;
    struct termios saved;
    struct capture *capture;
    struct outcome *outcome;
    struct sonde_log log;
    struct serial_tap tap;
    struct sonde_buffer unread, shown;
    uint64_t received, last_data_time;
};

static speed_t code_of(uint64_t baud)
{
    for (size_t i = 0; i < SONDE_COUNT(speeds); i++)
        if (speeds[i].baud == baud)
            return speeds[i].code;
    return B0;
}

bool serial_line_has_speed(uint64_t baud)
{
    return code_of(baud) != B0;
}

/* Eight bits, no parity, no flow control. A pipe or a file is read as it is. */
static bool open_line(struct line *line, const char *path, uint64_t baud, struct sonde_error *error)
{
    const int flags = O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
    if ((line->device = open(path, O_RDONLY | flags)) < 0)
        return sonde_fail_errno(error, "cannot open %s", path);
    if (tcgetattr(line->device, &line->saved) != 0)
        return true;
    int both_ways = open(path, O_RDWR | flags);
    if (both_ways >= 0) {
        close(line->device);
        line->device = both_ways;
    }
    line->takes_input = both_ways >= 0;
    line->is_terminal = true;
    struct termios raw = line->saved;
    cfmakeraw(&raw);
    raw.c_iflag &= ~(tcflag_t)IXOFF;
    raw.c_cflag = (raw.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)(CSTOPB | CRTSCTS);
    return (cfsetspeed(&raw, code_of(baud)) == 0 && tcsetattr(line->device, TCSANOW, &raw) == 0) ||
           sonde_fail_errno(error, "cannot set %s to %" PRIu64 " baud", path, baud);
}

static void take_bytes(struct line *line, const uint8_t *bytes, size_t size, bool may_go_on)
{
    struct sonde_log *log = &line->log;
    struct sonde_buffer *unread = &line->unread;
    line->shown.count = 0;
    serial_tap_split(&line->tap, sonde_bytes_of(bytes, size), unread, &line->shown);
    if (line->shown.count > 0 && !line->outcome->is_decided)
        outcome_forward(line->outcome, STDOUT_FILENO, line->shown.items, line->shown.count);

    const char *text = sonde_buffer_text(unread);
    size_t done = sonde_log_read(log, text, unread->count, may_go_on);
    memmove(unread->items, text + done, unread->count -= done);
    capture_search(line->capture, log->chunks.items, log->chunks.count, 0);
    log->chunks.count = 0;
    line->received += size;
    if (line->shown.count < size)
        line->last_data_time = host_time_ns();
}

/* So that a shell on the board can be told to start. */
static void pass_input(struct line *line)
{
    char byte;
    while (line->takes_input && host_is_readable(STDIN_FILENO, 0))
        line->takes_input = read(STDIN_FILENO, &byte, 1) == 1 && write(line->device, &byte, 1) == 1;
}

static void listen(struct line *line)
{
    struct outcome *outcome = line->outcome;
    uint8_t bytes[HOST_READ_SIZE];
    pass_input(line);
    if (host_is_readable(line->device, POLL_INTERVAL_MS)) {
        ssize_t size = read(line->device, bytes, sizeof bytes);
        if (size > 0)
            take_bytes(line, bytes, (size_t)size, true);
        else if (size == 0 || (errno != EAGAIN && errno != EINTR))
            outcome_decide(outcome, 0, line->capture->has_stopped ? NULL : "the line has closed");
    }
    if (line->capture->has_failed)
        outcome_fail(outcome, &line->capture->failure);
    else if (line->capture->has_stopped &&
             host_time_ns() - line->last_data_time > QUIET_AFTER_STOP_MS * NS_PER_MS)
        outcome_decide(outcome, 0, NULL);
    else
        terminal_show_progress("%" PRIu64 " chunks in %.0f s; Ctrl-C ends the recording",
                               line->capture->chunk_count, outcome_seconds(outcome));
}

static void explain(const struct line *line, uint64_t baud)
{
    const struct sonde_log *log = &line->log;
    uint64_t damaged = log->damaged_frames + log->unfinished_chunks;
    if (line->received == 0)
        line->outcome->say("no byte came; start sonde first, and then reset the board");
    else if (line->capture->chunk_count == 0)
        line->outcome->say("no chunk was whole among %" PRIu64 " bytes; does the board send its "
                           "recording, and at %" PRIu64 " baud (--baud)?",
                           line->received, baud);
    else if (damaged > 0)
        line->outcome->say("warning: %" PRIu64 " of the line's frames came damaged", damaged);
}

void serial_line_record(const char *path, uint64_t baud, struct capture *capture,
                        struct outcome *outcome)
{
    struct sonde_error error;
    struct line line = {.capture = capture, .outcome = outcome};
    if (open_line(&line, path, baud, &error)) {
        while (!outcome_check(outcome))
            listen(&line);
        take_bytes(&line, NULL, 0, false);
        explain(&line, baud);
    } else {
        outcome_fail(outcome, &error);
    }
    if (line.is_terminal)
        tcsetattr(line.device, TCSANOW, &line.saved);
    host_close(&line.device);
    sonde_log_free(&line.log);
    sonde_buffer_free(&line.unread);
    sonde_buffer_free(&line.shown);
}
