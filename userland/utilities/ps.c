/* ps: lists the processes, from /proc. */
#include <ctype.h>
#include <dirent.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows the label in the text of a status file. */
static const char *field(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    if (!found)
        return "?";
    found += strlen(label);
    return found + strspn(found, " \t");
}

static void print_process(int pid)
{
    char path[sizeof "/proc/-2147483648/status"], status[BUFSIZ];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    FILE *file = fopen(path, "r");
    if (!file)
        return; /* it has just ended */
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    fclose(file);

    const char *name = field(status, "Name:");
    printf("%5d %5d %5d %c %.*s\n", pid, atoi(field(status, "\nPPid:")),
           atoi(field(status, "\nUid:")), *field(status, "\nState:"), (int)strcspn(name, "\n"),
           name);
}

int main(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        err(1, "/proc");
    puts("  PID  PPID   UID S NAME");
    for (struct dirent *entry; (entry = readdir(processes));)
        if (isdigit(entry->d_name[0]))
            print_process(atoi(entry->d_name));
    closedir(processes);
    return 0;
}
