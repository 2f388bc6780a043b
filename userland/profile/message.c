/* How `profile` fails, and what each of the kernel's refusals means. */
#include "profile.h"
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A program that runs `profile --quiet` must tell its failure from the command's, as with env. */
int failure_status(void)
{
    return request.quiet ? 125 : 1;
}

void fail(const char *format, ...)
{
    char message[BUFSIZ];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    errx(failure_status(), "%s", message);
}

static const char *explanation(const char *verb, pid_t pid, int error)
{
    switch (error) {
    case EPERM:
        return pid == WHOLE_SYSTEM ? " (only root may)"
                                   : " (it, or its recording, is another user's)";
    case ENOMEM:
        return " (try a smaller --buffer, or free other recordings)";
    case ENOTSUP:
        if (request.options.aux_size)
            return " (only x86-64 can trace branches)";
        return request.options.sample_source
                   ? " (this CPU has no PMU to sample on, as QEMU's x86 has none; try riscv64, or "
                     "--stat for the software counts)"
                   : " (there is no timer to sample with)";
    case ENOSYS:
        return " (this kernel has no Sonde)";
    case EINVAL:
        if (strcmp(verb, "disable") == 0)
            return " (it is not on)";
        if (strcmp(verb, "enable") == 0 && request.options.aux_size)
            return " (its recording was made without --branches: free it first)";
        if (strcmp(verb, "enable") == 0)
            return " (its recording has another rate, mode, depth or unwinder: free it first)";
        return strcmp(verb, "free") == 0 ? " (it is still on, or there is no buffer)" : "";
    default:
        return "";
    }
}

void fail_call(const char *verb, pid_t pid)
{
    int error = errno;
    char target[32] = "the whole system";
    if (pid != WHOLE_SYSTEM)
        snprintf(target, sizeof target, "process %d", pid);
    fail("cannot %s profiling of %s: %s%s", verb, target, strerror(error),
         explanation(verb, pid, error));
}
