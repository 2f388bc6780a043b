/* The environment. Replaced entries are not freed: callers may still hold them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The name's entry, or else the null that ends the list. */
static char **find(const char *name)
{
    size_t length = strlen(name);
    char **entry = environ;
    while (*entry && (strncmp(*entry, name, length) != 0 || (*entry)[length] != '='))
        entry++;
    return entry;
}

static char **append_after(size_t count)
{
    static char **allocated;
    char **grown = calloc(count + 2, sizeof *grown);
    if (!grown)
        return NULL;
    memcpy(grown, environ, count * sizeof *grown);
    free(allocated);
    environ = allocated = grown;
    return grown + count;
}

char *getenv(const char *name)
{
    char *entry = *find(name);
    return entry ? entry + strlen(name) + 1 : NULL;
}

int setenv(const char *name, const char *value, int overwrite)
{
    char **entry = find(name);
    if (*entry && !overwrite)
        return 0;
    if (!*entry)
        entry = append_after(entry - environ);
    size_t size = strlen(name) + strlen(value) + sizeof "=";
    char *text = entry ? malloc(size) : NULL;
    if (!text)
        return -1;
    snprintf(text, size, "%s=%s", name, value);
    *entry = text;
    return 0;
}

int unsetenv(const char *name)
{
    for (char **entry = find(name); *entry; entry++)
        entry[0] = entry[1];
    return 0;
}
