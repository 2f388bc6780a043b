/* Files, directories, descriptors and pipes. Runs in an empty folder, and passes on Linux too. */
#include "common.h"

#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/uio.h>

TEST(open_errors)
{
    write_text("plain", "text", 0644);
    CHECK_EQUAL(symlink("loop", "loop"), 0);
    char long_name[NAME_MAX + 2] = "";
    memset(long_name, 'x', NAME_MAX + 1);
    CHECK_ERROR(open("missing", O_RDONLY), ENOENT);
    CHECK_ERROR(open("", O_RDONLY), ENOENT);
    CHECK_ERROR(open("missing/new", O_CREAT | O_WRONLY, 0644), ENOENT);
    CHECK_ERROR(open("plain", O_CREAT | O_EXCL, 0644), EEXIST);
    CHECK_ERROR(open("plain/below", O_RDONLY), ENOTDIR);
    CHECK_ERROR(open("plain", O_DIRECTORY), ENOTDIR);
    CHECK_ERROR(open(".", O_WRONLY), EISDIR);
    CHECK_ERROR(open("loop", O_RDONLY), ELOOP);
    CHECK_ERROR(open(long_name, O_RDONLY), ENAMETOOLONG);
    CHECK_ERROR(openat(999, "plain", O_RDONLY), EBADF);
    CHECK_ERROR(syscall(SYS_openat, AT_FDCWD, BAD_ADDRESS, O_RDONLY), EFAULT);
    CHECK_ERROR(syscall(SYS_openat, AT_FDCWD, KERNEL_ADDRESS, O_RDONLY), EFAULT);
}

TEST(read_and_write_errors)
{
    write_text("errors", "text", 0644);
    int reader = open("errors", O_RDONLY), writer = open("errors", O_WRONLY);
    char byte = 0;
    CHECK_ERROR(read(writer, &byte, 1), EBADF);
    CHECK_ERROR(write(reader, &byte, 1), EBADF);
    CHECK_ERROR(read(-1, &byte, 1), EBADF);
    CHECK_ERROR(read(open(".", O_RDONLY), &byte, 1), EISDIR);
    CHECK_ERROR(syscall(SYS_read, reader, BAD_ADDRESS, 1), EFAULT);
    CHECK_ERROR(syscall(SYS_read, reader, "read-only", 1), EFAULT);
    CHECK_ERROR(syscall(SYS_write, writer, KERNEL_ADDRESS, 1), EFAULT);
    CHECK_ERROR(pread(reader, &byte, 1, -1), EINVAL);
    CHECK_ERROR(lseek(reader, -1, SEEK_SET), EINVAL);
    CHECK_ERROR(ftruncate(reader, 0), EINVAL);
    CHECK_ERROR(write(open("/dev/full", O_WRONLY), &byte, 1), ENOSPC);
    CHECK(!isatty(reader) && errno == ENOTTY);
    CHECK_EQUAL(close(reader), 0);
    CHECK_ERROR(close(reader), EBADF);
}

/* Random writes and truncations, against the same done to an array. */
TEST(contents_follow_a_model)
{
    static char model[10 * PAGE], actual[sizeof model + 1], data[2 * PAGE];
    int fd = open("model", O_CREAT | O_RDWR, 0644);
    size_t size = 0;
    uint64_t seed = 1;
    for (int i = 0; i < 200; i++) {
        size_t offset = check_random(&seed) % (sizeof model - sizeof data);
        size_t length = 1 + check_random(&seed) % sizeof data;
        if (i % 4 == 3) {
            CHECK_EQUAL(ftruncate(fd, size = offset), 0);
            memset(model + size, 0, sizeof model - size);
        } else {
            CHECK_EQUAL(pwrite(fd, memset(data, i, length), length, offset), length);
            memcpy(model + offset, data, length);
            size = offset + length > size ? offset + length : size;
        }
        CHECK_EQUAL(pread(fd, actual, sizeof actual, 0), size);
        CHECK(memcmp(actual, model, size) == 0);
    }
}

TEST(vectors_and_appending)
{
    write_text("log", "a", 0644);
    int fd = open("log", O_RDWR | O_APPEND);
    CHECK_EQUAL(writev(fd, (struct iovec[]){{"bc", 2}, {"", 0}, {"def", 3}}, 3), 5);
    char first[3] = "", second[8] = "";
    CHECK_EQUAL(preadv(fd, (struct iovec[]){{first, 2}, {second, 7}}, 2, 1), 5);
    CHECK_TEXT(first, "bc");
    CHECK_TEXT(second, "def");
    CHECK_EQUAL(lseek(fd, 0, SEEK_CUR), 6);
}

TEST(descriptors_share_an_offset)
{
    write_text("shared", "abc", 0644);
    int fd = open("shared", O_RDONLY | O_CLOEXEC);
    CHECK_EQUAL(fcntl(fd, F_DUPFD, 100), 100);
    CHECK_EQUAL(dup2(fd, 101), 101);
    CHECK_EQUAL(lseek(100, 2, SEEK_SET), 2);
    CHECK_EQUAL(lseek(101, 0, SEEK_CUR), 2);
    CHECK_EQUAL(fcntl(fd, F_GETFD), FD_CLOEXEC);
    CHECK_EQUAL(fcntl(101, F_GETFD), 0);
    CHECK_ERROR(dup3(fd, fd, 0), EINVAL);
    CHECK_ERROR(dup2(fd, -1), EBADF);
    CHECK_ERROR(dup(999), EBADF);
}

TEST(links_and_renaming)
{
    write_text("first", "one", 0644);
    write_text("second", "two", 0644);
    int replaced = open("second", O_RDONLY);
    CHECK_EQUAL(link("first", "hard") || symlink("hard", "soft") || rename("first", "second"), 0);
    CHECK_TEXT(text_of("second"), "one");
    CHECK_TEXT(text_of("soft"), "one");
    CHECK_ERROR(access("first", F_OK), ENOENT);
    char text[8] = "";
    CHECK_EQUAL(read(replaced, text, sizeof text), 3);
    CHECK_TEXT(text, "two");
    CHECK_EQUAL(readlink("soft", text, sizeof text), 4);
    struct stat info;
    CHECK(stat("soft", &info) == 0 && info.st_nlink == 2 && info.st_size == 3);
    CHECK(lstat("soft", &info) == 0 && S_ISLNK(info.st_mode));
    CHECK_ERROR(readlink("hard", text, sizeof text), EINVAL);
}

CHILD_TEST(directories, 0)
{
    CHECK_EQUAL(mkdir("outer", 0755) || mkdir("outer/inner/", 0755), 0);
    write_text("outer/file", "", 0644);
    CHECK_ERROR(mkdir("outer", 0755), EEXIST);
    CHECK_ERROR(rmdir("outer"), ENOTEMPTY);
    CHECK_ERROR(rmdir("outer/file"), ENOTDIR);
    CHECK_ERROR(unlink("outer"), EISDIR);
    CHECK_ERROR(rename("outer", "outer/inner/self"), EINVAL);
    CHECK_ERROR(rename("outer/file", "outer/inner"), EISDIR);
    CHECK_ERROR(link("outer", "again"), EPERM);
    CHECK_ERROR(chdir("outer/file"), ENOTDIR);

    char path[PATH_MAX];
    CHECK_EQUAL(chdir("outer//./inner") || rename("../../outer", "../../moved"), 0);
    CHECK(getcwd(path, sizeof path));
    CHECK_TEXT(path + strlen(path) - strlen("/moved/inner"), "/moved/inner");
    CHECK(!getcwd(path, 2) && errno == ERANGE);
    CHECK_EQUAL(rmdir("../inner"), 0);
    CHECK_ERROR(open("new", O_CREAT | O_WRONLY, 0644), ENOENT);
}

TEST(a_listing_survives_removals)
{
    enum {
        FILES = 300
    };
    char name[NAME_MAX];
    CHECK_EQUAL(mkdir("many", 0755), 0);
    for (int i = 0; i < FILES; i++) {
        sprintf(name, "many/%d%0200d", i, 0); /* long, so that it takes several calls */
        write_text(name, "", 0644);
    }
    DIR *listing = opendir("many");
    CHECK(listing);
    int removed = 0;
    for (struct dirent *entry; (entry = readdir(listing));)
        removed += entry->d_type == DT_REG && unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    closedir(listing);
    CHECK_EQUAL(removed, FILES);
}

static int ends[2];

static void write_a_megabyte(void)
{
    static uint32_t numbers[1 << 18];
    for (uint32_t i = 0; i < sizeof numbers / sizeof i; i++)
        numbers[i] = i;
    CHECK_EQUAL(write(ends[1], numbers, sizeof numbers), sizeof numbers);
}

TEST(a_pipe_keeps_order_and_ends)
{
    CHECK_EQUAL(pipe(ends), 0);
    pid_t writer = start_child(write_a_megabyte);
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    uint32_t count = 0, numbers[1000];
    for (size_t got; (got = fread(numbers, sizeof count, 1000, stream));) {
        for (size_t i = 0; i < got; i++)
            CHECK_EQUAL(numbers[i], count++);
    }
    fclose(stream);
    CHECK_EQUAL(count, 1 << 18);
    CHECK_EQUAL(wait_status(writer), 0);
}

CHILD_TEST(a_pipe_without_a_reader, SIGPIPE)
{
    signal(SIGPIPE, SIG_IGN);
    CHECK_EQUAL(pipe(ends) || close(ends[0]), 0);
    CHECK_ERROR(write(ends[1], "x", 1), EPIPE);
    signal(SIGPIPE, SIG_DFL);
    CHECK(write(ends[1], "x", 1) && 0);
}

TEST(polling_a_pipe)
{
    char block[PAGE] = "";
    CHECK_EQUAL(pipe2(ends, O_NONBLOCK), 0);
    struct pollfd requests[] = {{ends[0], POLLIN, 0}, {ends[1], POLLOUT, 0}, {999, POLLIN, 0}};
    CHECK_ERROR(read(ends[0], block, 1), EAGAIN);
    CHECK_ERROR(lseek(ends[0], 0, SEEK_SET), ESPIPE);
    CHECK_EQUAL(poll(requests, 1, 1), 0);
    while (write(ends[1], block, sizeof block) > 0)
        continue;
    CHECK_EQUAL(errno, EAGAIN);
    CHECK_EQUAL(poll(requests, 3, -1), 2);
    CHECK(requests[0].revents == POLLIN && !requests[1].revents && requests[2].revents == POLLNVAL);

    fd_set reads = {0}, writes = {0};
    FD_SET(ends[0], &reads);
    FD_SET(ends[1], &writes);
    CHECK_EQUAL(select(ends[1] + 1, &reads, &writes, NULL, NULL), 1);
    CHECK(FD_ISSET(ends[0], &reads) && !FD_ISSET(ends[1], &writes));
    close(ends[1]);
    CHECK(poll(requests, 1, -1) == 1 && requests[0].revents == (POLLIN | POLLHUP));
}

TEST(modes_and_times)
{
    umask(027);
    write_text("dated", "", 0666);
    struct stat info;
    CHECK_EQUAL(utimensat(AT_FDCWD, "dated", (struct timespec[]){{1, 2}, {3, 4}}, 0), 0);
    CHECK(stat("dated", &info) == 0 && info.st_mtime == 3 && info.st_mode == (S_IFREG | 0640));
    write_text("dated", "new", 0);
    CHECK_EQUAL(chmod("dated", 0700), 0);
    CHECK(stat("dated", &info) == 0 && info.st_mtime > 3 && info.st_mode == (S_IFREG | 0700));
}

static int watch(int epoll, int operation, int fd, unsigned events)
{
    return epoll_ctl(epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}});
}

/* The events that are ready now, which must all be of that one descriptor. */
static unsigned ready_events(int epoll, int fd)
{
    struct epoll_event events[2] = {0};
    int count = epoll_wait(epoll, events, 2, 1);
    CHECK(count == 0 || (count == 1 && events[0].data.fd == fd));
    return events[0].events;
}

TEST(epoll_on_levels_edges_and_single_shots)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC), plain = open("plain", O_CREAT | O_RDONLY, 0600);
    CHECK_EQUAL(pipe(ends) || watch(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN), 0);
    CHECK_ERROR(watch(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN), EEXIST);
    CHECK_ERROR(watch(epoll, EPOLL_CTL_MOD, ends[1], EPOLLIN), ENOENT);
    CHECK_ERROR(watch(epoll, EPOLL_CTL_ADD, plain, EPOLLIN), EPERM);
    CHECK_ERROR(watch(epoll, EPOLL_CTL_ADD, epoll, EPOLLIN), EINVAL);
    CHECK_EQUAL(ready_events(epoll, ends[0]), 0);
    CHECK_EQUAL(write(ends[1], "x", 1), 1);
    CHECK_EQUAL(ready_events(epoll, ends[0]), EPOLLIN);
    CHECK_EQUAL(ready_events(epoll, ends[0]), EPOLLIN);
    CHECK_EQUAL(poll(&(struct pollfd){epoll, POLLIN, 0}, 1, 0), 1);

    CHECK_EQUAL(watch(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLET), 0);
    CHECK_EQUAL(ready_events(epoll, ends[0]), EPOLLIN);
    CHECK_EQUAL(ready_events(epoll, ends[0]), 0);
    CHECK(write(ends[1], "x", 1) == 1 && ready_events(epoll, ends[0]) == EPOLLIN);

    CHECK_EQUAL(watch(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLONESHOT), 0);
    CHECK_EQUAL(ready_events(epoll, ends[0]), EPOLLIN);
    CHECK(close(ends[1]) == 0 && ready_events(epoll, ends[0]) == 0);
    CHECK_EQUAL(watch(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN), 0);
    CHECK_EQUAL(ready_events(epoll, ends[0]), EPOLLIN | EPOLLHUP);
    CHECK(close(ends[0]) == 0 && ready_events(epoll, ends[0]) == 0);
}

TEST(epoll_starves_no_descriptor)
{
    int epoll = epoll_create1(0), first = eventfd(1, 0), second = eventfd(1, 0);
    struct epoll_event events[2];
    CHECK(!watch(epoll, EPOLL_CTL_ADD, first, EPOLLIN));
    CHECK(!watch(epoll, EPOLL_CTL_ADD, second, EPOLLIN));
    CHECK(epoll_wait(epoll, events, 1, -1) == 1 && epoll_wait(epoll, events + 1, 1, -1) == 1);
    CHECK(events[0].data.fd == first && events[1].data.fd == second);
}

static void add_later(void)
{
    usleep(1000);
    CHECK_EQUAL(eventfd_write(ends[0], 5), 0);
}

TEST(eventfd_counts_and_wakes)
{
    eventfd_t count;
    int tickets = eventfd(2, EFD_SEMAPHORE | EFD_NONBLOCK);
    CHECK(eventfd_read(tickets, &count) == 0 && eventfd_read(tickets, &count) == 0 && count == 1);
    CHECK_ERROR(eventfd_read(tickets, &count), EAGAIN);
    CHECK_ERROR(eventfd_write(tickets, UINT64_MAX), EINVAL);
    CHECK_EQUAL(eventfd_write(tickets, UINT64_MAX - 1), 0);
    CHECK_ERROR(eventfd_write(tickets, 1), EAGAIN);

    ends[0] = eventfd(0, 0);
    pid_t child = start_child(add_later);
    CHECK(eventfd_read(ends[0], &count) == 0 && count == 5);
    CHECK_EQUAL(wait_status(child), 0);
    CHECK_EQUAL(ioctl(ends[0], FIONBIO, &(int){1}), 0);
    CHECK_ERROR(eventfd_read(ends[0], &count), EAGAIN);
}

TEST(descriptors_have_names)
{
    CHECK(pipe(ends) == 0 && dup2(ends[0], 63) == 63 && write(ends[1], "named", 5) == 5);
    CHECK_TEXT(text_of("/dev/fd/63"), "named");
    close(63);
    CHECK_ERROR(access("/dev/fd/63", F_OK), ENOENT);
}

TEST(the_shell_takes_commands_after_two_dashes)
{
    pid_t child = fork();
    if (child == 0)
        _exit(execl("/bin/sh", "sh", "-c", "--", "exit $1", "name", "7", NULL));
    CHECK_EQUAL(wait_status(child), 7 << 8);
}
