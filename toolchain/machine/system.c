/* Time, pipes, shared memory and signals. What only Linux has is used here alone. */
#define _GNU_SOURCE
#include "machine/system.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum {
    SILENCE_LIMIT_SECONDS = 30,
    MOST_PASSED_DESCRIPTORS = 4,
    LONGEST_FOLDER = 80,
    /* timeout(1) sends its signal twice in a row, which is not insisting. */
    ECHO_LIMIT_MS = 250,
};

uint64_t host_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void host_sleep_ns(uint64_t nanoseconds)
{
    struct timespec pause = {nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
    nanosleep(&pause, NULL);
}

static bool close_both_on_exec(const int ends[2])
{
    return fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

bool host_pipe(int ends[2], struct sonde_error *error)
{
    if (pipe(ends) != 0 || !close_both_on_exec(ends))
        return sonde_fail_errno(error, "cannot make a pipe");
#ifdef __linux__
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_CAPACITY);
#endif
    return true;
}

bool host_socket_pair(int ends[2], struct sonde_error *error)
{
    return (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close_both_on_exec(ends)) ||
           sonde_fail_errno(error, "cannot make a socket");
}

static int connect_to(const struct sockaddr *address, socklen_t size)
{
    int peer = socket(address->sa_family, SOCK_STREAM, 0), yes = 1;
    if (peer < 0 || fcntl(peer, F_SETFD, FD_CLOEXEC) != 0 || connect(peer, address, size) != 0)
        host_close(&peer);
    else if (address->sa_family != AF_UNIX)
        setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    return peer;
}

static int connect_to_port(const char *address, const char *colon)
{
    char *host = sonde_duplicate(address, colon - address);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    int peer = -1;
    if (getaddrinfo(*host ? host : NULL, colon + 1, &hints, &found) == 0) {
        for (struct addrinfo *next = found; next && peer < 0; next = next->ai_next)
            peer = connect_to(next->ai_addr, next->ai_addrlen);
        freeaddrinfo(found);
    } else {
        errno = EADDRNOTAVAIL;
    }
    free(host);
    return peer;
}

static int connect_to_path(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    errno = ENAMETOOLONG;
    if (strlen(path) >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, path, strlen(path));
    return connect_to((struct sockaddr *)&address, sizeof address);
}

int host_connect(const char *address, struct sonde_error *error)
{
    /* QEMU's own spellings are taken too. */
    const char *place = address;
    if (sonde_starts_with(address, "unix:") || sonde_starts_with(address, "tcp:"))
        place = strchr(address, ':') + 1;
    const char *colon = strrchr(place, ':');
    bool is_port = colon && !strchr(place, '/') && access(place, F_OK) != 0;
    int peer = is_port ? connect_to_port(place, colon) : connect_to_path(place);
    if (peer < 0)
        sonde_fail_errno(error, "cannot connect to %s", address);
    return peer;
}

int host_listen(const char *path, struct sonde_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (listener >= 0 && fcntl(listener, F_SETFD, FD_CLOEXEC) == 0 &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    sonde_fail_errno(error, "cannot listen at %s", path);
    host_close(&listener);
    return -1;
}

int host_accept(int listener)
{
    int peer = accept(listener, NULL, NULL);
    if (peer >= 0)
        fcntl(peer, F_SETFD, FD_CLOEXEC);
    return peer;
}

union control_message {
    struct cmsghdr header;
    char space[CMSG_SPACE(MOST_PASSED_DESCRIPTORS * sizeof(int))];
};

bool host_send_descriptors(int socket, const void *bytes, size_t size, const int *descriptors,
                           size_t count)
{
    union control_message control = {0};
    struct iovec content = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &content, .msg_iovlen = 1};
    if (count > 0) {
        message.msg_control = &control;
        message.msg_controllen = control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
    }
    return sendmsg(socket, &message, 0) == (ssize_t)size;
}

bool host_receive_descriptors(int socket, void *bytes, size_t size, int *descriptors, size_t count)
{
    union control_message control = {0};
    struct iovec content = {bytes, size};
    struct msghdr message = {.msg_iov = &content,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(socket, &message, MSG_WAITALL) != (ssize_t)size ||
        control.header.cmsg_len != CMSG_LEN(count * sizeof(int)))
        return false;
    memcpy(descriptors, CMSG_DATA(&control.header), count * sizeof(int));
    for (size_t i = 0; i < count; i++)
        fcntl(descriptors[i], F_SETFD, FD_CLOEXEC);
    return true;
}

char *host_make_folder(struct sonde_error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/' || strlen(parent) > LONGEST_FOLDER || strchr(parent, ':'))
        parent = "/tmp";
    char *path = sonde_format("%s/sonde-XXXXXX", parent);
    if (mkdtemp(path))
        return path;
    sonde_fail_errno(error, "cannot make a temporary folder in %s", parent);
    free(path);
    return NULL;
}

int host_memory_file(struct sonde_error *error)
{
#ifdef __linux__
    int file = memfd_create("sonde", MFD_CLOEXEC);
    if (file >= 0)
        return file;
#endif
    return sonde_open_scratch(error);
}

bool host_next_written(int file, uint64_t size, uint64_t *start, uint64_t *end)
{
    *end = size;
#ifdef __linux__
    off_t data = lseek(file, *start, SEEK_DATA);
    if (data < 0)
        return errno != ENXIO && *start < size;
    *start = data;
    *end = SONDE_MIN(size, (uint64_t)lseek(file, data, SEEK_HOLE));
#else
    (void)file;
#endif
    return *start < size;
}

void host_discard(int file, uint64_t size)
{
#ifdef __linux__
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, size);
#else
    (void)file, (void)size;
#endif
}

bool host_claim_file(int file)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    /* A file system without locks is no reason to refuse. */
    return fcntl(file, F_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

void host_close(int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = cause;
}

bool host_is_readable(int descriptor, int timeout_ms)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    return poll(&watched, 1, timeout_ms) > 0;
}

struct sonde_bytes host_read_pipe(int *pipe)
{
    static uint8_t bytes[HOST_READ_SIZE];
    ssize_t size = read(*pipe, bytes, sizeof bytes);
    if (size <= 0)
        host_close(pipe);
    return sonde_bytes_of(bytes, SONDE_MAX(size, 0));
}

bool host_receive(int descriptor, struct sonde_buffer *buffer, struct sonde_error *error)
{
    uint64_t deadline = host_time_ns() + SILENCE_LIMIT_SECONDS * NS_PER_SECOND;
    while (!host_is_readable(descriptor, POLL_INTERVAL_MS))
        if (host_time_ns() > deadline || host_signal_repeated())
            return sonde_fail(error, "it does not answer; is another client connected?");
    SONDE_RESERVE(*buffer, buffer->count + HOST_READ_SIZE);
    ssize_t got = read(descriptor, buffer->items + buffer->count, HOST_READ_SIZE);
    if (got <= 0)
        return sonde_fail(error, "it closed the connection");
    buffer->count += got;
    return true;
}

static const int noted_signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction earlier_actions[SONDE_COUNT(noted_signals)];
static volatile sig_atomic_t first_signal, signal_repeated;

static void note_signal(int number)
{
    static uint64_t first_time;
    if (!first_signal) {
        first_signal = number;
        first_time = host_time_ns();
    } else if (host_time_ns() - first_time > ECHO_LIMIT_MS * NS_PER_MS) {
        signal_repeated = true;
    }
}

void host_fill_standard_streams(void)
{
    int spare;
    while ((spare = open("/dev/null", O_RDWR)) >= 0 && spare <= STDERR_FILENO)
        continue;
    host_close(&spare);
}

void host_note_signals(void)
{
    host_fill_standard_streams();
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < SONDE_COUNT(noted_signals); i++) {
        sigaction(noted_signals[i], NULL, &earlier_actions[i]);
        /* nohup is obeyed; but a script's background job should still answer `kill -INT`. */
        if (noted_signals[i] != SIGHUP || earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(noted_signals[i], &action, NULL);
    }
}

void host_restore_signals(void)
{
    for (size_t i = 0; i < SONDE_COUNT(noted_signals); i++)
        sigaction(noted_signals[i], &earlier_actions[i], NULL);
}

void host_hold_signals(bool holds)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < SONDE_COUNT(noted_signals); i++)
        sigaddset(&signals, noted_signals[i]);
    sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

int host_signal(void)
{
    return first_signal;
}

bool host_signal_repeated(void)
{
    return signal_repeated;
}

struct task_state {
    char name[32], state;
    int session, thread_count;
};

/* Whether any process or thread in a folder of /proc passes the test. */
static bool has_task(const char *path, bool (*passes)(const struct task_state *, pid_t), pid_t id)
{
    DIR *folder = opendir(path);
    bool is_found = false;
    for (const struct dirent *entry; folder && !is_found && (entry = readdir(folder));) {
        char *name = sonde_format("%s/%s/stat", path, entry->d_name);
        FILE *file = entry->d_name[0] == '.' ? NULL : fopen(name, "r");
        struct task_state task;
        /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
        is_found =
            file &&
            fscanf(file, "%*d (%31[^)]) %c %*d %*d %d %*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%*s%d",
                   task.name, &task.state, &task.session, &task.thread_count) == 4 &&
            passes(&task, id);
        if (file)
            fclose(file);
        free(name);
    }
    if (folder)
        closedir(folder);
    return is_found;
}

static bool is_awake(const struct task_state *task, pid_t process)
{
    (void)process;
    return task->state != 'S';
}

bool host_is_asleep(pid_t process)
{
    char *path = sonde_format("/proc/%d/task", (int)process);
    bool is_asleep = !has_task(path, is_awake, process);
    free(path);
    return is_asleep;
}

/* One that only answers a question has no third thread, for a CPU. */
static bool runs_guest(const struct task_state *task, pid_t session)
{
    return task->session == session && sonde_starts_with(task->name, "qemu-system-") &&
           task->thread_count > 2;
}

bool host_session_runs_guest(pid_t session)
{
    return has_task("/proc", runs_guest, session);
}

void host_die_with_parent(void)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}
