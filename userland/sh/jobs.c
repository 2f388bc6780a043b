/* Waits for children, and remembers how those that nobody waited for yet have ended. */
#include "shell.h"
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

struct job {
    struct job *next;
    pid_t pid;
    bool ended;
    int status; /* as waitpid gives it */
};

static struct job *jobs;

void add_job(pid_t pid)
{
    struct job *job = malloc(sizeof *job);
    if (!job)
        err(STATUS_MISUSE, "cannot start a job");
    *job = (struct job){.next = jobs, .pid = pid};
    jobs = job;
}

static struct job **find_job(pid_t pid)
{
    struct job **link = &jobs;
    while (*link && (*link)->pid != pid)
        link = &(*link)->next;
    return link;
}

/* Reaps whichever child ends, so that a finished job does not linger as a zombie. */
static bool reap(pid_t pid, int *status)
{
    if (pid < 0) /* its fork failed */
        return false;
    for (;;) {
        pid_t ended = wait(status);
        if (ended == pid)
            return true;
        if (ended < 0 && errno != EINTR)
            return false;
        struct job *job = *find_job(ended);
        if (job) {
            job->ended = true;
            job->status = *status;
        }
    }
}

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

int wait_for_child(pid_t pid)
{
    int status;
    if (!reap(pid, &status))
        return STATUS_CANNOT_RUN;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGPIPE)
        fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
    return shell_status(status);
}

int wait_for_job(pid_t pid)
{
    struct job **link = find_job(pid), *job = *link;
    if (!job)
        return STATUS_NOT_FOUND;
    int status =
        job->ended || reap(pid, &job->status) ? shell_status(job->status) : STATUS_NOT_FOUND;
    *link = job->next;
    free(job);
    return status;
}

void wait_for_all_jobs(void)
{
    while (jobs)
        wait_for_job(jobs->pid);
}
