/* Walks the working directory and sends what the job wrote there. */
#include "files.h"

#include "../../kernel/host/protocol.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    PERMISSION_BITS = 0777,
};

struct walk {
    int link;
    bool with_content;
    char path[LINK_PATH_LIMIT];
};

/* The size was promised, so a file that cannot be read is sent as zeros, with a word of it. */
static void send_content(const struct walk *walk, uint64_t size)
{
    static char block[BLOCK_SIZE];
    int file = open(walk->path, O_RDONLY);
    while (size > 0) {
        size_t wanted = size < sizeof block ? size : sizeof block;
        ssize_t got = read(file, block, wanted);
        if (got <= 0) {
            fprintf(stderr, "init: cannot read %s\n", walk->path);
            memset(block, 0, wanted);
            got = wanted;
        }
        write(walk->link, block, got);
        size -= got;
    }
    close(file);
}

static void send_entry(const struct walk *walk, const struct stat *status)
{
    struct link_file entry = {
        .size = S_ISREG(status->st_mode) && walk->with_content ? status->st_size : 0,
        .path_size = strlen(walk->path),
        .is_folder = S_ISDIR(status->st_mode),
        .permissions = status->st_mode & PERMISSION_BITS,
    };
    write(walk->link, &entry, sizeof entry);
    write(walk->link, walk->path, entry.path_size);
    if (entry.size > 0)
        send_content(walk, entry.size);
}

static void send_folder(struct walk *walk)
{
    size_t length = strlen(walk->path);
    DIR *folder = opendir(length ? walk->path : ".");
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        struct stat status;
        size_t room = sizeof walk->path - length;
        size_t added =
            snprintf(walk->path + length, room, "%s%s", length ? "/" : "", entry->d_name);
        if (added >= room || lstat(walk->path, &status) != 0 ||
            !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
            fprintf(stderr, "init: %s stays behind: only files and folders are sent\n", walk->path);
            continue;
        }
        if (status.st_mtim.tv_sec != JOB_STAGED_TIME)
            send_entry(walk, &status);
        if (S_ISDIR(status.st_mode))
            send_folder(walk);
    }
    closedir(folder);
}

void send_changed_files(bool with_content)
{
    struct walk walk = {.link = open("/dev/host/files", O_WRONLY), .with_content = with_content};
    send_folder(&walk);
    struct link_file end = {0};
    write(walk.link, &end, sizeof end);
}
