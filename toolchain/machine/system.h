/* What driving an emulator needs from the host: time, pipes, shared memory and signals. */
#ifndef MACHINE_SYSTEM_H
#define MACHINE_SYSTEM_H

#include "base/bytes.h"
#include "base/units.h"

#include <sys/types.h>

enum {
    /* No wait is longer, so that signals and deadlines are noticed. */
    POLL_INTERVAL_MS = 50,
    PIPE_CAPACITY = 128 * 1024,
    HOST_READ_SIZE = 64 * 1024,
};

uint64_t host_time_ns(void);
void host_sleep_ns(uint64_t nanoseconds);

/* Every descriptor made here is closed on exec. */
bool host_pipe(int ends[2], struct sonde_error *error);
bool host_socket_pair(int ends[2], struct sonde_error *error);
/* `address` is a Unix socket's path, or [HOST]:PORT. Returns the socket, or -1. */
int host_connect(const char *address, struct sonde_error *error);
/* A Unix socket that waits for peers at `path`, or -1. */
int host_listen(const char *path, struct sonde_error *error);
int host_accept(int listener);
/* Bytes with open files, over a Unix socket. Each takes all of them or fails. */
bool host_send_descriptors(int socket, const void *bytes, size_t size, const int *descriptors,
                           size_t count);
bool host_receive_descriptors(int socket, void *bytes, size_t size, int *descriptors, size_t count);
/* A new private folder, whose path leaves room for a socket's name. To be freed; or NULL. */
char *host_make_folder(struct sonde_error *error);
/* A file without a name that takes memory only where it is written, or -1. */
int host_memory_file(struct sonde_error *error);
/* The next part of such a file, from *start on, that was written. False if there is none. */
bool host_next_written(int file, uint64_t size, uint64_t *start, uint64_t *end);
/* Gives back the memory of such a file's first bytes, where that can be done. */
void host_discard(int file, uint64_t size);
/* Claims an open file until it is closed. False if another process has done so. */
bool host_claim_file(int file);
/* Closes a descriptor unless it is -1, and makes it -1. */
void host_close(int *descriptor);

bool host_is_readable(int descriptor, int timeout_ms);
/* The next bytes of a readable pipe, which last until the next call. At its end, closes it. */
struct sonde_bytes host_read_pipe(int *pipe);
/* Waits for a peer's next bytes and appends them. Fails when it has gone, or stays silent. */
bool host_receive(int descriptor, struct sonde_buffer *buffer, struct sonde_error *error);

/* Opens /dev/null as those of descriptors 0 to 2 that are closed. */
void host_fill_standard_streams(void);
/* From here on SIGINT, SIGTERM and SIGHUP are only noted, and descriptors 0 to 2 are open. */
void host_note_signals(void);
void host_restore_signals(void);
/* While they are held, those signals wait. */
void host_hold_signals(bool holds);
/* The first signal that came, or 0. */
int host_signal(void);
/* Whether the user has insisted with another. */
bool host_signal_repeated(void);

/* Whether none of a process's threads runs or waits for a CPU. True where that cannot be told. */
bool host_is_asleep(pid_t process);
/* Whether a QEMU with a guest runs in that session. False where that cannot be told. */
bool host_session_runs_guest(pid_t session);

/* In a new child: has the system end it when its parent dies, where that can be asked for. */
void host_die_with_parent(void);

#endif
