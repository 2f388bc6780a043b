/* Serves a running guest, ends it when that is called for, and rescues the recording if it dies. */
#include "machine/guest/session.h"

#include "analysis/figures.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/console.h"
#include "machine/guest/delivery.h"
#include "machine/guest/missing.h"
#include "machine/guest/panic.h"
#include "machine/guest/requests.h"
#include "machine/system.h"
#include "machine/terminal.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    QUIT_KEY = ']' & 0x1f,
    /* How long a guest that was asked to end may go without sending its recording or files. */
    PATIENCE_MS = 2000,
    PATIENCE_IN_ALL_MS = 20000,
    PANIC_PATIENCE_MS = 200,
};

_Static_assert(sizeof(struct link_request) + HOST_READ_SIZE + PIPE_CAPACITY < LINK_FRAME_LIMIT,
               "a request's padding holds the guest until it is answered");

enum stage {
    RUNNING,
    INTERRUPTED, /* the guest's processes have been asked to end */
    KILLED,      /* init has been asked to kill them */
    OVER,
};

struct session {
    const struct guest_settings *settings;
    const struct staging *staging;
    const char *banner_end; /* while the firmware still talks */
    struct capture *capture;
    struct outcome *outcome;
    struct guest guest;
    struct link_reader link;
    struct delivery delivery;
    struct requests requests;
    struct missing missing;
    struct console_line line;

    enum stage stage;
    char *panic_line;
    uint64_t stage_time, activity_time, panic_time;
    int job_status; /* -1 until it is known */
    bool is_closed[STDERR_FILENO + 1];
};

static void type_on_console(struct session *session, const char *keys, size_t size)
{
    /* A guest that takes no keys loses them, as on a real line. */
    sonde_write_all(session->guest.keyboard, keys, size);
}

static void enter_stage(struct session *session, enum stage stage)
{
    session->stage = stage;
    session->stage_time = session->activity_time = host_time_ns();
    /* Init takes the first line as a request to interrupt, and the second as one to kill. */
    if (stage != OVER)
        type_on_console(session, "\n", 1);
}

static void give_up(struct session *session, const char *message)
{
    outcome_decide(session->outcome, STATUS_SONDE_FAILED, message);
    enter_stage(session, OVER);
}

static void forward(struct session *session, int descriptor, const void *bytes, size_t size)
{
    if (!session->is_closed[descriptor])
        session->is_closed[descriptor] =
            !outcome_forward(session->outcome, descriptor, bytes, size);
}

static void take_recording(struct session *session, const struct link_piece *piece)
{
    struct capture *capture = session->capture;
    if (!capture || capture->has_failed)
        return;
    capture_stream(capture, piece->bytes, piece->size);
    if (capture->has_failed)
        outcome_fail(session->outcome, &capture->failure);
}

static void take_files(struct session *session, const struct link_piece *piece)
{
    struct sonde_error error;
    if (!delivery_receive(&session->delivery, piece->bytes, piece->size, &error))
        give_up(session, error.message);
    else if (session->delivery.is_complete)
        enter_stage(session, OVER);
}

static void take_piece(struct session *session, const struct link_piece *piece)
{
    switch (piece->channel) {
    case LINK_STDOUT:
        forward(session, STDOUT_FILENO, piece->bytes, piece->size);
        break;
    case LINK_STDERR:
        forward(session, STDERR_FILENO, piece->bytes, piece->size);
        break;
    case LINK_RECORDING:
        take_recording(session, piece);
        session->activity_time = host_time_ns();
        break;
    case LINK_STATUS:
        session->job_status = *(const uint8_t *)piece->bytes;
        /* The job was the recorder, so there is nobody left to wait for. */
        if (session->capture && session->stage == INTERRUPTED)
            enter_stage(session, KILLED);
        break;
    case LINK_FILES:
        take_files(session, piece);
        session->stage_time = session->activity_time = host_time_ns();
        break;
    case LINK_REQUEST:
        if (!requests_begin(&session->requests, piece->bytes))
            give_up(session, "the guest's request makes no sense");
        break;
    case LINK_MISSING:
        if (session->job_status < 0)
            missing_receive(&session->missing, session->staging, piece->bytes, piece->size);
        break;
    }
}

static void read_link(struct session *session)
{
    struct sonde_bytes input = host_read_pipe(&session->guest.link);
    struct link_piece piece;
    enum link_result result = LINK_NEEDS_MORE;
    while (session->stage != OVER &&
           (result = link_next(&session->link, &input, &piece)) == LINK_HAS_PIECE)
        take_piece(session, &piece);
    if (result == LINK_IS_GARBLED)
        give_up(session, "the guest's output is garbled; has the kernel overwritten its memory?");
}

static void take_console_line(struct session *session, const char *line)
{
    bool is_panic = session->panic_time || sonde_starts_with(line, PANIC_PREFIX);
    if (*line && !session->settings->is_on_console) {
        char *named = is_panic ? panic_line_with_name(line, session->staging->kernel) : NULL;
        terminal_clear_progress();
        session->outcome->say("%s", named ? named : line);
        if (is_panic && !session->panic_time)
            session->panic_line = sonde_format("\"%s\"", named ? named : line);
        free(named);
    }
    if (is_panic)
        session->panic_time = host_time_ns();
}

static void skip_banner(struct session *session, struct sonde_bytes *input)
{
    while (session->banner_end && console_next_line(&session->line, input)) {
        if (sonde_starts_with(session->line.text, PANIC_PREFIX))
            take_console_line(session, session->line.text);
        if (session->panic_time || sonde_starts_with(session->line.text, session->banner_end))
            session->banner_end = NULL;
    }
}

static void read_console(struct session *session)
{
    struct sonde_bytes input = host_read_pipe(&session->guest.console);
    skip_banner(session, &input);
    if (session->settings->is_on_console)
        forward(session, STDOUT_FILENO, input.at, sonde_bytes_left(&input));
    while (console_next_line(&session->line, &input))
        take_console_line(session, session->line.text);
}

static void read_keyboard(struct session *session)
{
    char keys[HOST_READ_SIZE];
    ssize_t size = read(STDIN_FILENO, keys, sizeof keys);
    if (size <= 0 || memchr(keys, QUIT_KEY, size))
        outcome_decide(session->outcome, STATUS_SIGNALLED + SIGINT, "switched the guest off");
    else
        type_on_console(session, keys, size);
}

static void serve_request(struct session *session)
{
    struct sonde_error error;
    /* On the wall clock the rest of the guest goes on meanwhile. */
    bool may_wait = !session->settings->uses_wall_clock && session->stage == RUNNING &&
                    session->guest.console >= 0;
    if (!requests_serve(&session->requests, may_wait, &error))
        give_up(session, error.message);
}

static void serve(struct session *session)
{
    bool wants_input = session->requests.is_waiting || session->settings->is_on_console;
    struct pollfd watched[] = {
        {.fd = session->guest.console, .events = POLLIN},
        {.fd = session->requests.is_waiting ? -1 : session->guest.link, .events = POLLIN},
        {.fd = wants_input ? STDIN_FILENO : -1, .events = POLLIN},
    };
    poll(watched, SONDE_COUNT(watched), POLL_INTERVAL_MS);
    if (watched[0].revents)
        read_console(session);
    if (watched[1].revents)
        read_link(session);
    if (watched[2].revents && session->settings->is_on_console)
        read_keyboard(session);
    serve_request(session);
}

static void pass_on_complaints(struct session *session)
{
    struct sonde_file complaints;
    struct console_line line = {0};
    if (!sonde_file_map_descriptor(&complaints, session->guest.complaints, NULL))
        return;
    struct sonde_bytes text = sonde_bytes_of(complaints.bytes, complaints.size);
    while (console_next_line(&line, &text))
        session->outcome->say("%s", line.text);
    sonde_file_unmap(&complaints);
}

static void explain_early_end(struct session *session)
{
    struct sonde_error error;
    if (emulator_await_end(&session->guest.emulator, &error) == 0)
        sonde_fail(&error, "the machine reset (a triple fault?) or went off before the job ended");
    terminal_clear_progress();
    pass_on_complaints(session);
    give_up(session, error.message);
}

static bool is_older(uint64_t time, uint64_t milliseconds)
{
    return host_time_ns() - time > milliseconds * NS_PER_MS;
}

static void press_for_the_end(struct session *session)
{
    if (session->stage == RUNNING) {
        enter_stage(session, session->settings->is_on_console ? OVER : INTERRUPTED);
    } else if (host_signal_repeated()) {
        enter_stage(session, OVER);
    } else if (is_older(session->activity_time, PATIENCE_MS) ||
               is_older(session->stage_time, PATIENCE_IN_ALL_MS)) {
        /* Killing the recorder would free the memory that holds the recording. */
        if (session->stage == INTERRUPTED && !session->capture)
            enter_stage(session, KILLED);
        else
            give_up(session, "the guest does not answer");
    }
}

static void supervise(struct session *session)
{
    if (session->guest.link < 0 && session->guest.console < 0)
        explain_early_end(session);
    else if (session->panic_time && is_older(session->panic_time, PANIC_PATIENCE_MS))
        give_up(session, "the guest's kernel panicked");
    else if (outcome_check(session->outcome))
        press_for_the_end(session);
    else if (session->capture && !session->requests.is_waiting)
        terminal_show_progress("recording, %.0f s, %s bytes; Ctrl-C ends it",
                               outcome_seconds(session->outcome),
                               sonde_count_figure(session->capture->size).text);
}

static void rescue_recording(struct session *session)
{
    struct sonde_error error;
    struct capture *capture = session->capture;
    uint64_t streamed = capture->chunk_count;
    if (!ram_search(&session->guest.ram, capture, &error))
        outcome_fail(session->outcome, &error);
    else if (capture->has_failed)
        outcome_fail(session->outcome, &capture->failure);
    else if (capture->chunk_count > streamed)
        session->outcome->say("took the last events out of the guest's memory");
}

static void conclude(struct session *session)
{
    /* A trace goes on until the guest powers off, so that it always ends at the same instruction.
     */
    if (session->settings->tracer && session->delivery.is_complete)
        emulator_await_end(&session->guest.emulator, NULL);
    emulator_end(&session->guest.emulator);
    struct capture *capture = session->capture;
    if (capture && !capture->has_failed && (session->job_status < 0 || !capture->has_stopped))
        rescue_recording(session);
    if (session->job_status > 0 && !session->outcome->is_decided &&
        !session->settings->is_on_console)
        missing_explain(&session->missing, session->outcome->say);
    size_t file_count = session->delivery.file_count;
    if (session->settings->out_folder && !session->delivery.is_complete)
        session->outcome->say("the files in " JOB_FOLDER " did not all arrive");
    else if (!session->settings->out_folder && file_count > 0)
        session->outcome->say("%zu file%s written in " JOB_FOLDER " not kept; --out DIR keeps %s",
                              file_count, sonde_plural(file_count),
                              file_count == 1 ? "it" : "them");
    if (session->panic_time && session->outcome->ending == SONDE_ENDING_FAILURE)
        outcome_revise(session->outcome, SONDE_ENDING_PANIC, STATUS_SONDE_FAILED,
                       session->panic_line);
    free(session->panic_line);
    outcome_decide(session->outcome,
                   session->job_status < 0 ? STATUS_SONDE_FAILED : session->job_status, NULL);
}

static void attend(struct session *session, const struct staging *staging)
{
    struct sonde_error error;
    session->staging = staging;
    session->banner_end = staging->board->banner_end;
    session->requests.ram = session->guest.ram.file;
    session->requests.lent_folders = &staging->lent_folders;
    session->requests.ram_size = session->guest.ram.size;
    session->requests.fills_input = !session->settings->uses_wall_clock && !isatty(STDIN_FILENO);
    /* Done here, while QEMU starts, it adds no time. */
    if (!staging_keep_binaries(staging, &error))
        session->outcome->say("warning: %s", error.message);
    if (session->settings->is_on_console)
        terminal_make_raw();
    while (session->stage != OVER) {
        serve(session);
        if (session->stage != OVER)
            supervise(session);
    }
    terminal_restore();
    conclude(session);
}

void session_run(const struct guest_settings *settings, const struct staging *staging,
                 struct capture *capture, struct outcome *outcome)
{
    struct sonde_error error;
    struct session session = {
        .settings = settings, .capture = capture, .outcome = outcome, .job_status = -1};
    if (delivery_open(&session.delivery, settings->out_folder, &error)) {
        if (guest_launch(&session.guest, settings, staging, &error))
            attend(&session, staging);
        guest_end(&session.guest);
    }
    missing_free(&session.missing);
    delivery_close(&session.delivery);
    if (!outcome->is_decided)
        outcome_fail(outcome, &error);
}
