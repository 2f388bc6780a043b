/* /dev/fd: a name for each descriptor of the process that looks. Opening one is like dup(). */
#include "boot/boot.h"
#include "files/file.h"
#include "process/process.h"

static struct file *file_named(const char *name)
{
    uint64_t fd;
    return parse_number(name, strlen(name), 10, MAX_DESCRIPTORS, &fd) ? descriptor_file((int)fd)
                                                                      : NULL;
}

static int refresh_names(struct inode *directory, const char *wanted)
{
    static const struct file_operations operations = {.substitute = file_named};
    (void)wanted;
    LIST_FOR_EACH(struct entry, entry, &directory->entries, link) {
        if (!file_named(entry->name))
            directory_unlink(entry);
    }
    for (unsigned fd = 0; fd < current_process()->descriptor_count; fd++) {
        char name[sizeof "4294967295"];
        format(name, sizeof name, "%u", fd);
        if (!file_named(name) || directory_find(directory, name))
            continue;
        struct inode *inode = directory_create(directory, name, S_IFCHR | 0666);
        if (!inode)
            return -ENOMEM;
        inode->operations = &operations;
    }
    return 0;
}

static void register_descriptors(void)
{
    path_install("/dev/fd", S_IFDIR | 0555)->refresh = refresh_names;
    if (inode_set_target(path_install("/dev/stdin", S_IFLNK | 0777), "fd/0") ||
        inode_set_target(path_install("/dev/stdout", S_IFLNK | 0777), "fd/1") ||
        inode_set_target(path_install("/dev/stderr", S_IFLNK | 0777), "fd/2"))
        panic("no memory for /dev/fd");
}
INITCALL(register_descriptors);
