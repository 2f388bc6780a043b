/* Process 1: runs the job that the host staged, sends back what came of it, and powers off. */
#include "../../kernel/host/protocol.h"
#include "files.h"
#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define REBOOT_MAGIC 0xfee1dead
#define REBOOT_SECOND_MAGIC 0x28121969
#define REBOOT_POWER_OFF 0x4321fedc

enum {
    STATUS_INIT_FAILED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_SIGNALLED = 128,
    RETRY_MICROSECONDS = 100000,
};

static void redirect(int descriptor, const char *path, int flags)
{
    int opened = open(path, flags);
    if (opened == descriptor)
        return;
    dup2(opened, descriptor);
    close(opened);
}

static pid_t start_job(const struct job *job)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    if (!job->on_console) {
        redirect(STDIN_FILENO, "/dev/host/stdin", O_RDONLY);
        redirect(STDOUT_FILENO, "/dev/host/stdout", O_WRONLY);
        redirect(STDERR_FILENO, "/dev/host/stderr", O_WRONLY);
    }
    execve(job->arguments[0], job->arguments, job->variables);
    fprintf(stderr, "init: cannot run %s: %s\n", job->arguments[0], strerror(errno));
    _exit(STATUS_CANNOT_RUN);
}

/* The host asks for the end by typing a line. This child exits then, so that one wait serves. */
static pid_t start_listener(void)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    char typed = 0;
    while (typed != '\n')
        if (read(STDIN_FILENO, &typed, 1) != 1)
            usleep(RETRY_MICROSECONDS);
    _exit(0);
}

static void send_status(unsigned char status)
{
    int link = open("/dev/host/status", O_WRONLY);
    write(link, &status, sizeof status);
    close(link);
}

/* The host's first request interrupts every process, and they have until its second to finish. */
static void supervise(const struct job *job)
{
    pid_t leader = start_job(job);
    pid_t listener = leader < 0 || job->on_console ? 0 : start_listener();
    bool interrupted = false;
    if (leader < 0 || listener < 0) {
        fprintf(stderr, "init: cannot start a process: %s\n", strerror(errno));
        send_status(STATUS_INIT_FAILED);
        return;
    }
    for (;;) {
        int status;
        pid_t ended = wait(&status);
        if (ended == leader) {
            send_status(WIFEXITED(status) ? WEXITSTATUS(status)
                                          : STATUS_SIGNALLED + WTERMSIG(status));
            if (!interrupted)
                return;
        } else if (ended == listener && !WIFEXITED(status)) {
            listener = start_listener(); /* the job's own kill reached it */
        } else if (ended == listener) {
            if (interrupted)
                return;
            interrupted = true;
            kill(-1, SIGINT);
            listener = start_listener();
        }
    }
}

/* Files must stand still while they are sent, and a recorded process leaves its dump as it ends. */
static void end_all_processes(void)
{
    do
        kill(-1, SIGKILL);
    while (wait(NULL) > 0);
}

int main(void)
{
    redirect(STDIN_FILENO, "/dev/console", O_RDONLY);
    redirect(STDOUT_FILENO, "/dev/console", O_WRONLY);
    redirect(STDERR_FILENO, "/dev/console", O_WRONLY);

    struct job job = {0};
    if (job_read(&job) && chdir(JOB_FOLDER) == 0) {
        supervise(&job);
    } else {
        fprintf(stderr, "init: cannot read %s: %s\n", JOB_PATH, strerror(errno));
        send_status(STATUS_INIT_FAILED);
    }
    end_all_processes();
    send_changed_files(job.sends_files);
    return syscall(SYS_reboot, REBOOT_MAGIC, REBOOT_SECOND_MAGIC, REBOOT_POWER_OFF);
}
