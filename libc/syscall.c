/* Turns the kernel's error returns into errno. */
#include "internal.h"
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

enum {
    LARGEST_ERROR = 4095,
    SYSCALL_ARGUMENTS = 6
};

int *__errno_location(void)
{
    struct thread *thread = thread_pointer();
    return &thread->error;
}

long __syscall_result(long result)
{
    if (result >= 0 || result < -LARGEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}

long syscall(long number, ...)
{
    long words[SYSCALL_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return SYSCALL(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
