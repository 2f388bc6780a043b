/* Speaks QMP: one JSON object to a line, with events among the answers. */
#include "machine/foreign/qmp.h"

#include "machine/system.h"
#include "read/json.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DUMP_NAME "sonde-dump"

enum {
    LONGEST_MESSAGE = 1 << 20,
    MOST_EVENTS = 10000, /* before an answer */
};

static void read_text(struct sonde_json *json, char *text, size_t capacity)
{
    if (sonde_json_string(json))
        snprintf(text, capacity, "%.*s", (int)SONDE_MIN(json->size, capacity), json->text);
}

static void read_details(struct sonde_json *json, struct qmp_message *message)
{
    if (sonde_json_peek(json) != SONDE_JSON_OBJECT) {
        sonde_json_skip(json);
        return;
    }
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "icount"))
            message->instructions = sonde_json_integer(json);
        else if (sonde_json_is(json, "desc"))
            read_text(json, message->description, sizeof message->description);
        else if (sonde_json_is(json, "status") && sonde_json_peek(json) == SONDE_JSON_STRING)
            read_text(json, message->status, sizeof message->status);
        else if (sonde_json_is(json, "reason") && sonde_json_peek(json) == SONDE_JSON_STRING)
            read_text(json, message->reason, sizeof message->reason);
        else
            sonde_json_skip(json);
    }
}

bool qmp_parse(const char *text, size_t size, struct qmp_message *message,
               struct sonde_error *error)
{
    static const char *const keys[] = {[QMP_GREETING] = "QMP",
                                       [QMP_RESULT] = "return",
                                       [QMP_ERROR] = "error",
                                       [QMP_EVENT] = "event"};
    struct sonde_json json;
    *message = (struct qmp_message){0};
    sonde_json_open(&json, text, size);
    for (sonde_json_enter(&json, '{'); sonde_json_member(&json);) {
        for (enum qmp_kind kind = QMP_GREETING; kind <= QMP_EVENT; kind++)
            if (sonde_json_is(&json, keys[kind]))
                message->kind = kind;
        if (sonde_json_is(&json, "event") && sonde_json_peek(&json) == SONDE_JSON_STRING)
            read_text(&json, message->event, sizeof message->event);
        else
            read_details(&json, message);
    }
    bool is_valid = !json.failed && message->kind;
    sonde_json_close(&json);
    return is_valid || sonde_fail(error, "it does not speak QMP; start QEMU with -qmp, and without "
                                         "pretty-printing");
}

static bool receive(struct qmp *qmp, struct qmp_message *message, struct sonde_error *error)
{
    struct sonde_buffer *received = &qmp->received;
    const uint8_t *end;
    *message = (struct qmp_message){0};
    while (!received->count || !(end = memchr(received->items, '\n', received->count))) {
        if (received->count > LONGEST_MESSAGE)
            return sonde_fail(error, "its message is longer than %d bytes", LONGEST_MESSAGE);
        if (!host_receive(qmp->socket, received, error))
            return false;
    }
    size_t size = end + 1 - received->items;
    bool parsed = qmp_parse((const char *)received->items, size, message, error);
    qmp->line.count = 0;
    sonde_buffer_append(&qmp->line, received->items, size);
    sonde_buffer_drop(received, size);
    if (strcmp(message->event, "SHUTDOWN") == 0 && !qmp->shutdown.kind)
        qmp->shutdown = *message;
    return parsed;
}

static bool receive_result(struct qmp *qmp, struct qmp_message *result, struct sonde_error *error)
{
    for (int i = 0; i < MOST_EVENTS; i++) {
        if (!receive(qmp, result, error))
            return false;
        if (result->kind == QMP_ERROR)
            return sonde_fail(error, "it refused: %s", result->description);
        if (result->kind == QMP_RESULT)
            return true;
    }
    return sonde_fail(error, "it sends events and no answer");
}

/* `descriptor`, unless it is -1, travels with the command. */
static bool execute(struct qmp *qmp, const char *command, const char *arguments, int descriptor,
                    struct qmp_message *result, struct sonde_error *error)
{
    char *text = sonde_format("{\"execute\":\"%s\",\"arguments\":{%s}}\n", command, arguments);
    bool sent =
        host_send_descriptors(qmp->socket, text, strlen(text), &descriptor, descriptor >= 0);
    free(text);
    return sent ? receive_result(qmp, result, error)
                : sonde_fail(error, "it closed the connection");
}

bool qmp_ask(struct qmp *qmp, const char *command, struct qmp_message *result,
             struct sonde_error *error)
{
    return execute(qmp, command, "", -1, result, error);
}

bool qmp_monitor(struct qmp *qmp, const char *command, struct sonde_buffer *text,
                 struct sonde_error *error)
{
    struct sonde_json json;
    char *arguments = sonde_format("\"command-line\":\"%s\"", command);
    bool has_run =
        execute(qmp, "human-monitor-command", arguments, -1, &(struct qmp_message){0}, error);
    free(arguments);
    if (!has_run)
        return false;
    sonde_json_open(&json, (const char *)qmp->line.items, qmp->line.count);
    for (sonde_json_enter(&json, '{'); sonde_json_member(&json);) {
        if (!sonde_json_is(&json, "return"))
            sonde_json_skip(&json);
        else if (sonde_json_string(&json))
            sonde_buffer_append(text, json.text, json.size);
    }
    sonde_json_close(&json);
    return true;
}

bool qmp_take_events(struct qmp *qmp)
{
    struct qmp_message event;
    for (int i = 0; i < MOST_EVENTS; i++) {
        if (qmp->received.count == 0 && !host_is_readable(qmp->socket, 0))
            break;
        if (!receive(qmp, &event, NULL))
            return false;
    }
    return true;
}

bool qmp_open(struct qmp *qmp, int socket, struct sonde_error *error)
{
    struct qmp_message message;
    *qmp = (struct qmp){.socket = socket};
    return receive(qmp, &message, error) && qmp_ask(qmp, "qmp_capabilities", &message, error);
}

void qmp_close(struct qmp *qmp)
{
    host_close(&qmp->socket);
    sonde_buffer_free(&qmp->received);
    sonde_buffer_free(&qmp->line);
}

static bool dump_to(struct qmp *qmp, const char *place, struct sonde_error *error)
{
    struct qmp_message result;
    char *arguments = sonde_format("\"paging\":false,\"detach\":true,\"protocol\":\"%s\"", place);
    bool started = execute(qmp, "dump-guest-memory", arguments, -1, &result, error);
    free(arguments);
    return started;
}

static bool start_dump(struct qmp *qmp, int pipe, struct sonde_error *error)
{
    struct qmp_message result;
    if (execute(qmp, "getfd", "\"fdname\":\"" DUMP_NAME "\"", pipe, &result, NULL))
        return dump_to(qmp, "fd:" DUMP_NAME, error);
    /* A TCP socket cannot carry a descriptor, but a QEMU on this host can open ours. On another,
     * /proc/PID/fd/N could be a stranger's file, which the dump would overwrite; the detour through
     * a folder that only sonde holds open leads nowhere there. */
    int own_folder = open("/proc/self", O_RDONLY | O_CLOEXEC);
    char *place = sonde_format("file:/proc/%d/fd/%d/fd/%d", (int)getpid(), own_folder, pipe);
    bool started = dump_to(qmp, place, error);
    free(place);
    host_close(&own_folder);
    return started || sonde_fail_within(error, "over TCP it must run on this host, as this user");
}

/* The dump passes through a pipe, so that a large guest needs no room on a disk. */
bool qmp_search_memory(struct qmp *qmp, struct capture *capture, struct sonde_error *error)
{
    int pipe[2];
    if (!host_pipe(pipe, error))
        return false;
    bool started = start_dump(qmp, pipe[1], error);
    host_close(&pipe[1]);
    struct sonde_buffer memory = {0};
    for (; started && host_receive(pipe[0], &memory, NULL); memory.count = 0)
        capture_stream(capture, memory.items, memory.count);
    capture_end_stream(capture);
    sonde_buffer_free(&memory);
    host_close(&pipe[0]);
    struct qmp_message dump;
    return started && qmp_ask(qmp, "query-dump", &dump, error) &&
           (strcmp(dump.status, "completed") == 0 ||
            sonde_fail(error, "its memory dump broke off"));
}
