/* The file that a recording leaves when its last process has gone. */
#include "internal.h"

#if SONDE_SYSCALLS

/* Appends as much as leaves room for a pid. */
static char *sonde_add_to_path(struct sonde_recording *recording, char *end, const char *text)
{
    const char *limit = recording->dump_path + sizeof recording->dump_path - sizeof "_4294967295";
    while (*text && end < limit)
        *end++ = *text++;
    return end;
}

void sonde_name_dump(struct sonde_recording *recording, const char *directory)
{
    const char *name = recording->root->executable ? recording->root->executable : "";
    char *end = recording->dump_path;

    for (const char *rest = name; *rest; rest++)
        if (*rest == '/')
            name = rest + 1;
    if (directory && *directory) {
        end = sonde_add_to_path(recording, end, directory);
        end = sonde_add_to_path(recording, end, end[-1] == '/' ? "" : "/");
    }
    end = sonde_add_to_path(recording, end, name);
    *end++ = '_';

    uint32_t unit = 1, pid = recording->root_pid;
    while (pid / unit >= 10)
        unit *= 10;
    for (; unit; unit /= 10)
        *end++ = (char)('0' + pid / unit % 10);
    *end = '\0';
}

bool sonde_next_exit_dump(struct sonde_exit_dump *dump)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->awaits_dump) {
            dump->recording = recording;
            dump->path = recording->dump_path;
            dump->is_path_whole = recording->is_dump_path_whole;
            dump->owner = recording->owner;
            return true;
        }
    }
    return false;
}

#endif
