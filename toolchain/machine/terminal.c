/* Shares the terminal between the guest and sonde. */
#include "machine/terminal.h"

#include "base/file.h"
#include "machine/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum {
    PROGRESS_INTERVAL_MS = 250,
    STANDARD_STREAMS = 3,
};

static bool progress_is_shown, line_is_unfinished;
static uint64_t next_progress_time;

static struct {
    bool is_saved, has_modes;
    struct termios modes;
    int flags[STANDARD_STREAMS];
} earlier;

bool terminal_forward(int descriptor, const void *bytes, size_t size, uint64_t deadline)
{
    const char *next = bytes, *end = next + size;
    if (size > 0 && next_progress_time && isatty(descriptor)) {
        terminal_clear_progress();
        line_is_unfinished = end[-1] != '\n';
    }
    while (next < end) {
        struct pollfd watched = {.fd = descriptor, .events = POLLOUT};
        if (poll(&watched, 1, POLL_INTERVAL_MS) <= 0) {
            errno = ETIMEDOUT;
            if (host_signal() || (deadline && host_time_ns() > deadline))
                return false;
            continue;
        }
        /* A pipe that polls as ready takes this much without blocking. */
        ssize_t written = write(descriptor, next, SONDE_MIN(end - next, PIPE_BUF));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        next += SONDE_MAX(written, 0);
    }
    return true;
}

void terminal_show_progress(const char *format, ...)
{
    uint64_t now = host_time_ns();
    if (now < next_progress_time)
        return;
    bool is_first = next_progress_time == 0;
    next_progress_time = now + PROGRESS_INTERVAL_MS * NS_PER_MS;
    if (is_first || line_is_unfinished || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs(CLEAR_LINE "sonde: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    progress_is_shown = true;
}

void terminal_clear_progress(void)
{
    if (progress_is_shown)
        fputs(CLEAR_LINE, stderr);
    progress_is_shown = false;
}

bool terminal_is_ours(void)
{
    return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* A killed QEMU cannot put the state of the standard streams back. */
static void save_state(void)
{
    earlier.is_saved = true;
    earlier.has_modes = terminal_is_ours() && tcgetattr(STDIN_FILENO, &earlier.modes) == 0;
    for (int i = 0; i < STANDARD_STREAMS; i++)
        earlier.flags[i] = fcntl(i, F_GETFL);
}

static void make_raw(bool keeps_ctrl_c)
{
    save_state();
    struct termios raw = earlier.modes;
    raw.c_iflag &= ~(ICRNL | INLCR | IGNCR | ISTRIP | IXON);
    raw.c_lflag &= ~(ICANON | ECHO | IEXTEN | (keeps_ctrl_c ? 0 : ISIG));
    raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    if (earlier.has_modes)
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void terminal_make_raw(void)
{
    make_raw(false);
}

void terminal_make_nearly_raw(void)
{
    make_raw(true);
}

void terminal_restore(void)
{
    terminal_clear_progress();
    if (earlier.is_saved && earlier.has_modes)
        tcsetattr(STDIN_FILENO, TCSANOW, &earlier.modes);
    for (int i = 0; earlier.is_saved && i < STANDARD_STREAMS; i++)
        fcntl(i, F_SETFL, earlier.flags[i]);
    earlier.is_saved = false;
}
