/* Runs the binutils for an object's CPU. They get their input as an open file, never by a path or
 * name from a recording, which they could take for an option or a file of options. */
#include "base/program.h"
#include "symbols/internal.h"

#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 120
};

/* A cross tool for the object's CPU, or else the host's own. */
static char *find_tool(const struct sonde_object *object, const char *tool)
{
    const struct sonde_cpu *cpu = object->elf.cpu;
    char *path = NULL;
    for (size_t i = 0; cpu && cpu->binutils_prefixes[i] && !path; i++) {
        char *name = sonde_format("%s%s", cpu->binutils_prefixes[i], tool);
        path = sonde_find_program(name);
        free(name);
    }
    return path ? path : sonde_format("%s", tool);
}

int sonde_scratch_copy(const void *bytes, size_t size, struct sonde_error *error)
{
    int copy = sonde_open_scratch(error);
    if (copy < 0 || sonde_write_all(copy, bytes, size))
        return copy;
    sonde_fail_errno(error, "cannot write a temporary file");
    close(copy);
    return -1;
}

bool sonde_run_binutils(const struct sonde_object *object, const char **arguments, int input,
                        struct sonde_buffer *output, struct sonde_error *error)
{
    char *tool = find_tool(object, arguments[0]);
    arguments[0] = tool;
    lseek(input, 0, SEEK_SET);
    struct sonde_program program = {
        .arguments = arguments,
        .input_file = &input,
        .output = output,
        .timeout_seconds = TIMEOUT_SECONDS,
    };
    bool succeeded = sonde_run_program(&program, error);
    free(tool);
    return succeeded;
}

char *sonde_cut_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    *rest += strcspn(line, "\n");
    if (**rest)
        *(*rest)++ = '\0';
    return line;
}
