/* The beginning and the end of a program. */
#include "internal.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

int main(int argc, char **argv, char **environment);

extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);

const char *__program_name = "";
char **environ;
static const unsigned long *auxiliary_vector; /* pairs of a type and a value, up to type 0 */

/* The kernel leaves argc, the arguments, the environment and the auxiliary vector on the stack. */
void __libc_start(long *stack)
{
    static struct thread main_thread = {.self = &main_thread};
    int argc = (int)stack[0];
    char **argv = (char **)(stack + 1);

    set_thread_pointer(&main_thread);
    char **variable = environ = argv + argc + 1;
    while (*variable++)
        continue;
    auxiliary_vector = (const unsigned long *)variable;
    if (argc > 0) {
        const char *slash = strrchr(argv[0], '/');
        __program_name = slash ? slash + 1 : argv[0];
    }
    for (void (*const *constructor)(void) = __init_array_start; constructor < __init_array_end;
         constructor++)
        (*constructor)();
    exit(main(argc, argv, environ));
}

unsigned long getauxval(unsigned long type)
{
    for (const unsigned long *entry = auxiliary_vector; entry[0]; entry += 2) {
        if (entry[0] == type)
            return entry[1];
    }
    errno = ENOENT;
    return 0;
}

void exit(int status)
{
    fflush(NULL);
    _exit(status);
}

void abort(void)
{
    signal(SIGABRT, SIG_DFL);
    raise(SIGABRT);
    _exit(128 + SIGABRT);
}
