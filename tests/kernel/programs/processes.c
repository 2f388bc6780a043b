/* fork, exec, wait and time. Runs in an empty folder, and passes on Linux too. */
#include "common.h"

#include <elf.h>
#include <spawn.h>

/* Run again with $REPORT set, this program writes its arguments there and exits. */
__attribute__((constructor)) static void report(int argc, char **argv)
{
    FILE *file = getenv("REPORT") ? fopen(getenv("REPORT"), "w") : NULL;
    if (!file)
        return;
    for (int i = 0; i < argc; i++)
        fprintf(file, "[%s]", argv[i]);
    fprintf(file, "%s%s", fcntl(50, F_GETFD) == 0 ? " 50" : "",
            fcntl(51, F_GETFD) >= 0 ? " 51" : "");
    fclose(file);
    _exit(7);
}

static char *reporting[] = {"REPORT=report", NULL};

static const char *spawn_report(const char *path)
{
    pid_t pid;
    CHECK_EQUAL(posix_spawn(&pid, path, NULL, NULL, (char *[]){"name", "a b", "", NULL}, reporting),
                0);
    CHECK_EQUAL(wait_status(pid), W_EXITCODE(7, 0));
    return text_of("report");
}

CHILD_TEST(exec_passes_arguments_and_descriptors, 0)
{
    CHECK(dup3(1, 50, 0) == 50 && dup3(1, 51, O_CLOEXEC) == 51);
    CHECK_TEXT(spawn_report("/proc/self/exe"), "[name][a b][] 50");
}

TEST(a_script_runs_its_interpreter)
{
    size_t size;
    const char *image = own_image(&size);
    write_file("copy", image, size, 0755);
    write_text("script", "#! ./copy  -x y \nignored", 0755);
    CHECK_TEXT(spawn_report("script"), "[./copy][-x y][script][a b][]");
}

TEST(exec_errors)
{
    static char huge[300000];
    char *arguments[] = {"name", NULL};
    write_text("data", "", 0644);
    write_text("garbage", "\177ELF and then nonsense", 0755);
    write_text("orphan", "#!/missing\n", 0755);
    CHECK_ERROR(execve("missing", arguments, reporting), ENOENT);
    CHECK_ERROR(execve("orphan", arguments, reporting), ENOENT);
    CHECK_ERROR(execve("data", arguments, reporting), EACCES);
    CHECK_ERROR(execve(".", arguments, reporting), EACCES);
    CHECK_ERROR(execve("garbage", arguments, reporting), ENOEXEC);
    CHECK_ERROR(syscall(SYS_execve, "/proc/self/exe", BAD_ADDRESS, reporting), EFAULT);
    arguments[0] = memset(huge, 'x', sizeof huge - 1);
    CHECK_ERROR(execve("/proc/self/exe", arguments, reporting), E2BIG);

    size_t size;
    Elf64_Ehdr *header = (Elf64_Ehdr *)own_image(&size);
    header->e_machine = EM_SPARC;
    write_file("foreign", header, size, 0755);
    CHECK_ERROR(execve("foreign", (char *[]){"name", NULL}, reporting), ENOEXEC);
}

static void sleep_forever(void)
{
    pause();
}

CHILD_TEST(waiting, 0)
{
    CHECK_ERROR(wait(NULL), ECHILD);
    pid_t first = start_child(sleep_forever), second = start_child(sleep_forever);
    CHECK_EQUAL(waitpid(-1, NULL, WNOHANG), 0);
    CHECK_ERROR(waitpid(getpid(), NULL, 0), ECHILD);
    CHECK_ERROR(waitpid(-1, NULL, 0x1000), EINVAL);
    CHECK(setpgid(second, 0) == 0 && getpgid(second) == second && kill(-second, SIGTERM) == 0);
    CHECK_EQUAL(waitpid(-second, NULL, 0), second);
    CHECK_ERROR(kill(second, 0), ESRCH);
    CHECK_EQUAL(kill(first, SIGKILL), 0);
    CHECK_EQUAL(wait_status(first), SIGKILL);
}

static void do_nothing(void)
{
}

CHILD_TEST(ignored_children_leave_no_zombie, 0)
{
    signal(SIGCHLD, SIG_IGN);
    start_child(do_nothing);
    CHECK_ERROR(wait(NULL), ECHILD);
}

TEST(an_orphan_gets_a_new_parent)
{
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    pid_t parent = fork();
    if (parent == 0) {
        parent = getpid();
        if (fork() != 0)
            _exit(0);
        while (getppid() == parent)
            usleep(1000);
        _exit(write(ends[1], "x", 1) != 1);
    }
    CHECK_EQUAL(wait_status(parent), 0);
    CHECK_EQUAL(read(ends[0], &(char){0}, 1), 1);
}

static void spin(void)
{
    for (;;)
        continue;
}

TEST(a_spinning_child_is_preempted)
{
    pid_t pid = start_child(spin);
    long start = now_ns();
    CHECK_EQUAL(usleep(10000), 0);
    CHECK(now_ns() - start >= 10000000);
    kill(pid, SIGKILL);
    CHECK_EQUAL(wait_status(pid), SIGKILL);
}

TEST(time_errors)
{
    struct timespec time = {0, 1000000000};
    CHECK_ERROR(nanosleep(&time, NULL), EINVAL);
    CHECK_ERROR(clock_gettime(1234, &time), EINVAL);
    CHECK_ERROR(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, BAD_ADDRESS), EFAULT);
}

TEST(proc_describes_a_process)
{
    char expected[64];
    sprintf(expected, "%d (processes) R %d %d ", getpid(), getppid(), getpgrp());
    CHECK(strncmp(text_of("/proc/self/stat"), expected, strlen(expected)) == 0);
    CHECK(strstr(text_of("/proc/self/status"), "Name:\tprocesses\n"));
    CHECK_TEXT(text_of("/proc/self/cmdline"), program_invocation_name);

    pid_t child = start_child(sleep_forever);
    sprintf(expected, "/proc/%d/status", child);
    CHECK_EQUAL(access(expected, R_OK), 0);
    kill(child, SIGKILL);
    wait_status(child);
    CHECK_ERROR(access(expected, R_OK), ENOENT);
}

TEST(system_gives_the_status_and_leaves_errno_alone)
{
    errno = 0;
    CHECK_EQUAL(system("exit 3"), 3 << 8); // NOLINT(cert-env33-c)
    CHECK_EQUAL(errno, 0);
}
