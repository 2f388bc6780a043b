/* Reads the job's description. */
#include "job.h"

#include "../../kernel/host/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_description(size_t *size)
{
    struct stat status;
    int file = open(JOB_PATH, O_RDONLY);
    if (file < 0)
        return NULL;
    char *text = fstat(file, &status) == 0 ? malloc(status.st_size) : NULL;
    ssize_t got = text ? read(file, text, status.st_size) : 0;
    *size = got < 0 ? 0 : got;
    close(file);
    return text;
}

/* The lines that start with a letter, without it. */
static char **lines_of_kind(char *text, size_t size, char kind)
{
    size_t count = 0;
    for (char *line = text; line < text + size; line += strlen(line) + 1)
        count += line[0] == kind;
    char **lines = calloc(count + 1, sizeof *lines);
    count = 0;
    for (char *line = text; lines && line < text + size; line += strlen(line) + 1)
        if (line[0] == kind)
            lines[count++] = line + 1;
    return lines;
}

bool job_read(struct job *job)
{
    size_t size;
    char *text = read_description(&size);
    if (!text)
        return false;
    job->arguments = lines_of_kind(text, size, JOB_ARGUMENT);
    job->variables = lines_of_kind(text, size, JOB_VARIABLE);
    for (char *line = text; line < text + size; line += strlen(line) + 1) {
        job->on_console |= line[0] == JOB_ON_CONSOLE;
        job->sends_files |= line[0] == JOB_SENDS_FILES;
    }
    return job->arguments && job->variables && job->arguments[0];
}
