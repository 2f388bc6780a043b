/* The commands that must run inside the shell. */
#include "shell.h"
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int run_nothing(char **arguments)
{
    (void)arguments;
    return 0;
}

static int run_cd(char **arguments)
{
    const char *folder = arguments[1] ? arguments[1] : get_variable("HOME");
    if (chdir(*folder ? folder : "/") == 0)
        return 0;
    warn("cd: %s", folder);
    return 1;
}

static int run_pwd(char **arguments)
{
    char path[PATH_MAX];
    if (getcwd(path, sizeof path))
        return puts(path) < 0;
    warn("%s", arguments[0]);
    return 1;
}

static int run_exit(char **arguments)
{
    if (!arguments[1])
        exit(last_status);
    char *end;
    long status = strtol(arguments[1], &end, 10);
    if (*end || end == arguments[1])
        errx(STATUS_MISUSE, "exit: '%s' is not a number", arguments[1]);
    exit((int)status);
}

static int run_export(char **arguments)
{
    if (!arguments[1])
        for (char **entry = environ; *entry; entry++)
            puts(*entry);
    while (*++arguments) {
        size_t length = name_length(*arguments);
        if (!length || length != strcspn(*arguments, "=")) {
            warnx("export: '%s' does not begin with a name", *arguments);
            return STATUS_MISUSE;
        }
        assign(*arguments, true);
    }
    return 0;
}

static int run_wait(char **arguments)
{
    int status = 0;
    if (!arguments[1])
        wait_for_all_jobs();
    while (*++arguments)
        status = wait_for_job(atoi(*arguments));
    return status;
}

builtin *find_builtin(const char *name)
{
    static const struct {
        const char *name;
        builtin *run;
    } builtins[] = {
        {":", run_nothing},     {"cd", run_cd},   {"exit", run_exit},
        {"export", run_export}, {"pwd", run_pwd}, {"wait", run_wait},
    };
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        if (strcmp(builtins[i].name, name) == 0)
            return builtins[i].run;
    return NULL;
}
