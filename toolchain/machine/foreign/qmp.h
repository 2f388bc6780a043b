/* A client of QEMU's machine protocol. */
#ifndef MACHINE_FOREIGN_QMP_H
#define MACHINE_FOREIGN_QMP_H

#include "machine/capture.h"

enum qmp_kind {
    QMP_GREETING = 1,
    QMP_RESULT,
    QMP_ERROR,
    QMP_EVENT,
};

/* The members that sonde uses, from whichever message has them. Texts are cut to fit. */
struct qmp_message {
    enum qmp_kind kind;
    char event[32], status[32], reason[32], description[256];
    uint64_t instructions;
};

bool qmp_parse(const char *text, size_t size, struct qmp_message *message,
               struct sonde_error *error);

struct qmp {
    int socket;
    struct sonde_buffer received, line; /* what is yet to be read, and the last message */
    struct qmp_message shutdown;        /* the first such event, with its reason; else empty */
};

/* Takes the socket over. Close it also after a failure. */
bool qmp_open(struct qmp *qmp, int socket, struct sonde_error *error);
void qmp_close(struct qmp *qmp);
/* Runs a command that has no arguments. */
bool qmp_ask(struct qmp *qmp, const char *command, struct qmp_message *result,
             struct sonde_error *error);
/* Runs a command of the human monitor, and appends what that prints. */
bool qmp_monitor(struct qmp *qmp, const char *command, struct sonde_buffer *text,
                 struct sonde_error *error);
/* Reads the events that have come unasked. False if QEMU has gone. */
bool qmp_take_events(struct qmp *qmp);
/* Adds the chunks that lie in the guest's memory. The guest is paused meanwhile. */
bool qmp_search_memory(struct qmp *qmp, struct capture *capture, struct sonde_error *error);

#endif
