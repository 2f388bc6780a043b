/* Variables: the exported ones are the environment, and the rest are kept here. */
#include "shell.h"
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct variable {
    struct variable *next;
    char assignment[];
};

int last_status;
pid_t shell_pid, last_background_pid;
char **parameters;

static struct variable *unexported;

size_t name_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || isalpha(text[length]) || (length > 0 && isdigit(text[length])))
        length++;
    return length;
}

static struct variable **find_unexported(const char *name)
{
    size_t length = strlen(name);
    struct variable **link = &unexported;
    while (*link &&
           (strncmp((*link)->assignment, name, length) != 0 || (*link)->assignment[length] != '='))
        link = &(*link)->next;
    return link;
}

static const char *decimal(long number)
{
    enum {
        SIZE = sizeof "-9223372036854775808"
    };
    char *text = allocate(SIZE);
    snprintf(text, SIZE, "%ld", number);
    return text;
}

static long parameter_count(void)
{
    long count = 0;
    while (parameters[count])
        count++;
    return count;
}

/* A variable that is not set is empty. */
const char *get_variable(const char *name)
{
    if (*name == '?')
        return decimal(last_status);
    if (*name == '$')
        return decimal(shell_pid);
    if (*name == '!')
        return last_background_pid ? decimal(last_background_pid) : "";
    if (*name == '#')
        return decimal(parameter_count() - 1);
    if (isdigit(*name))
        return atol(name) < parameter_count() ? parameters[atol(name)] : "";

    const char *value = getenv(name);
    if (value)
        return value;
    const struct variable *variable = *find_unexported(name);
    return variable ? variable->assignment + strlen(name) + 1 : "";
}

static void keep_unexported(const char *name, const char *assignment)
{
    struct variable **link = find_unexported(name), *old = *link;
    size_t size = strlen(assignment) + 1;
    struct variable *variable = malloc(sizeof *variable + size);
    if (!variable)
        err(STATUS_MISUSE, "%s", name);
    variable->next = old ? old->next : NULL;
    memcpy(variable->assignment, assignment, size);
    *link = variable;
    free(old);
}

/* Takes NAME=VALUE, or a bare NAME to export with the value that it has. */
void assign(const char *assignment, bool exported)
{
    size_t length = name_length(assignment);
    char *name = memcpy(allocate(length + 1), assignment, length);
    if (!exported && !getenv(name))
        keep_unexported(name, assignment);
    else if (setenv(name, assignment[length] ? assignment + length + 1 : get_variable(name), 1) < 0)
        err(STATUS_MISUSE, "%s", name);
}
