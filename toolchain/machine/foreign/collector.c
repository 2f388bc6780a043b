/* Watches a QEMU until its guest exits, halts, panics or resets, or the user has had enough. */
#include "machine/foreign/collector.h"

#include "base/file.h"
#include "machine/foreign/command_line.h"
#include "machine/foreign/qmp.h"
#include "machine/foreign/serial_tap.h"
#include "machine/ram.h"
#include "machine/system.h"
#include "machine/terminal.h"

#include <unistd.h>

enum {
    /* Counted in looks and not in time, so that a busy host does not make a guest seem dead. */
    LOOKS_TO_SETTLE = 500 / POLL_INTERVAL_MS,
};

enum {
    FROM_OUTPUT,
    FROM_ERROR,
    FROM_FILE,
    SOURCE_COUNT
};

struct source {
    int descriptor;
    int shown_on; /* or -1 */
    struct serial_tap tap;
};

struct collector {
    struct capture *capture;
    struct outcome *outcome;
    struct emulator emulator;
    struct qmp qmp;
    struct ram ram;
    struct source sources[SOURCE_COUNT];
    struct sonde_buffer frames, text;

    uint64_t instructions;
    unsigned still_looks, silent_looks;
    bool has_reset;
};

static bool read_source(struct collector *collector, struct source *source)
{
    uint8_t bytes[HOST_READ_SIZE];
    if (source->descriptor < 0 || !host_is_readable(source->descriptor, 0))
        return false;
    ssize_t size = read(source->descriptor, bytes, sizeof bytes);
    if (size <= 0) {
        if (source != &collector->sources[FROM_FILE])
            host_close(&source->descriptor);
        return false;
    }
    struct sonde_buffer *text = &collector->text;
    text->count = collector->silent_looks = 0;
    serial_tap_split(&source->tap, sonde_bytes_of(bytes, size), &collector->frames, text);
    if (source->shown_on >= 0 && text->count > 0 &&
        !outcome_forward(collector->outcome, source->shown_on, text->items, text->count))
        source->shown_on = -1;
    return true;
}

static bool read_sources(struct collector *collector)
{
    bool has_read = false;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        has_read |= read_source(collector, &collector->sources[i]);
    return has_read;
}

static void drain_sources(struct collector *collector)
{
    while (read_sources(collector))
        continue;
}

/* A serial port sends single bytes, so reading now and then is far cheaper than waiting on it. */
static void listen_for_a_while(struct collector *collector)
{
    uint64_t end = host_time_ns() + POLL_INTERVAL_MS * NS_PER_MS;
    do {
        host_sleep_ns(NS_PER_MS);
        read_sources(collector);
    } while (host_time_ns() < end && collector->sources[FROM_OUTPUT].descriptor >= 0);
}

/* QEMU has exited, was killed, or hangs. */
static void note_lost_monitor(struct collector *collector)
{
    struct sonde_error error;
    qmp_close(&collector->qmp);
    int status = emulator_await_end(&collector->emulator, &error);
    drain_sources(collector);
    if (status < 0)
        outcome_check(collector->outcome);
    outcome_decide(collector->outcome, status < 0 ? STATUS_SONDE_FAILED : status,
                   status == 0 ? NULL : error.message);
}

static bool has_seen_panic(const struct collector *collector)
{
    bool has_seen = false;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        has_seen |= collector->sources[i].tap.has_seen_panic;
    return has_seen;
}

static bool has_halted(struct collector *collector)
{
    struct qmp_message count;
    if (!collector->capture->counts_instructions ||
        !qmp_ask(&collector->qmp, "query-replay", &count, NULL))
        return false;
    bool is_still = count.instructions == collector->instructions && count.instructions > 0;
    collector->still_looks = is_still ? collector->still_looks + 1 : 0;
    collector->instructions = count.instructions;
    return collector->still_looks > 2 * LOOKS_TO_SETTLE;
}

/* True when the guest has come to an end. */
static bool look_at_guest(struct collector *collector)
{
    struct qmp_message state;
    struct outcome *outcome = collector->outcome;
    if (!qmp_ask(&collector->qmp, "query-status", &state, NULL)) {
        note_lost_monitor(collector);
        return true;
    }
    bool is_off = strcmp(state.status, "shutdown") == 0;
    bool is_silent = ++collector->silent_looks > LOOKS_TO_SETTLE;
    if (!strcmp(state.status, "guest-panicked") ||
        (has_seen_panic(collector) && (is_off || is_silent)))
        outcome_decide(outcome, STATUS_SONDE_FAILED, "the kernel panicked");
    else if (strcmp(state.status, "internal-error") == 0)
        outcome_decide(outcome, STATUS_SONDE_FAILED, "QEMU stopped the guest on an internal error");
    else if (is_off && strcmp(collector->qmp.last_event.reason, "guest-reset") == 0)
        collector->has_reset = true;
    else if (is_off)
        outcome_decide(outcome, 0, NULL);
    else if (strcmp(state.status, "running") == 0 && has_halted(collector))
        outcome_decide(outcome, 0, "the kernel has halted");
    return collector->has_reset || outcome_check(outcome);
}

static void collect(struct collector *collector)
{
    struct sonde_error error;
    struct qmp_message ignored;
    struct capture *capture = collector->capture;
    bool is_alive = qmp_ask(&collector->qmp, "stop", &ignored, NULL);
    drain_sources(collector);
    capture_log(capture, collector->frames.items, collector->frames.count);
    if (collector->ram.file >= 0 ? !ram_search(&collector->ram, capture, &error)
                                 : is_alive && !qmp_search_memory(&collector->qmp, capture, &error))
        collector->outcome->say("warning: cannot search the guest's memory: %s", error.message);
    if (capture->has_failed)
        outcome_fail(collector->outcome, &capture->failure);
    /* Some boards can end only by a reset. One in the middle of a recording is a crash. */
    if (collector->has_reset && capture->has_stopped)
        outcome_decide(collector->outcome, 0, NULL);
    else if (collector->has_reset)
        outcome_decide(collector->outcome, STATUS_SONDE_FAILED,
                       "the machine reset (a triple fault?)");
}

static bool prepare(struct collector *collector, int monitor[2], struct sonde_error *error)
{
    struct emulator *emulator = &collector->emulator;
    command_line_show_serial(emulator);
    if (collector->capture->counts_instructions)
        emulator_count_instructions(emulator);
    /* Some ways to power off end QEMU at once, and only shared memory outlasts that. */
    uint64_t ram_size = command_line_shareable_ram(emulator);
    if (ram_size && !ram_share(&collector->ram, ram_size, emulator, error))
        return false;
    emulator_add(emulator, "-S", "-no-reboot", "-no-shutdown", "-mon", "sonde-qmp,mode=control",
                 NULL);
    return command_line_add_socket(emulator, "sonde-qmp", monitor, error);
}

static bool start(struct collector *collector, struct sonde_error *error)
{
    int monitor[2] = {-1, -1}, output[2] = {-1, -1}, errors[2] = {-1, -1};
    bool started =
        prepare(collector, monitor, error) && host_pipe(output, error) &&
        host_pipe(errors, error) &&
        emulator_start(&collector->emulator, (int[]){STDIN_FILENO, output[1], errors[1]}, error);
    host_close(&monitor[1]);
    host_close(&output[1]);
    host_close(&errors[1]);
    collector->qmp.socket = monitor[0];
    collector->sources[FROM_OUTPUT] =
        (struct source){.descriptor = output[0], .shown_on = STDOUT_FILENO};
    collector->sources[FROM_ERROR] =
        (struct source){.descriptor = errors[0], .shown_on = STDERR_FILENO};
    collector->sources[FROM_FILE] = (struct source){.descriptor = -1, .shown_on = -1};
    return started;
}

static void watch(struct collector *collector)
{
    struct qmp_message ignored;
    if (!qmp_open(&collector->qmp, collector->qmp.socket, NULL) ||
        !qmp_ask(&collector->qmp, "cont", &ignored, NULL)) {
        drain_sources(collector);
        outcome_decide(collector->outcome, STATUS_SONDE_FAILED, "QEMU did not start");
        return;
    }
    /* By now QEMU has emptied the file of an earlier run's lines. */
    const char *file = command_line_serial_file(&collector->emulator);
    if (file)
        collector->sources[FROM_FILE].descriptor = sonde_open_regular(file, &(uint64_t){0}, NULL);
    do {
        terminal_show_progress("running, %.0f s; Ctrl-C ends it and collects the recording",
                               outcome_seconds(collector->outcome));
        listen_for_a_while(collector);
    } while (!look_at_guest(collector));
    collect(collector);
}

void collector_run(char **command, bool uses_wall_clock, struct capture *capture,
                   struct outcome *outcome)
{
    struct sonde_error error;
    struct collector collector = {.capture = capture, .outcome = outcome, .ram.file = -1};
    capture->counts_instructions = !uses_wall_clock;
    command_line_adopt(&collector.emulator, command);
    terminal_save();
    if (start(&collector, &error))
        watch(&collector);
    else
        outcome_fail(outcome, &error);
    emulator_end(&collector.emulator);
    qmp_close(&collector.qmp);
    host_close(&collector.ram.file);
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        host_close(&collector.sources[i].descriptor);
    sonde_buffer_free(&collector.frames);
    sonde_buffer_free(&collector.text);
}
