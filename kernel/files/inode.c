/* Inodes and directories. */
#include "files/inode.h"
#include "memory/memory.h"
#include "process/process.h"

#define EXECUTABLE_BY_ANY (S_IXUSR | S_IXGRP | S_IXOTH)
#define FIRST_ENTRY_POSITION 2 /* after "." and ".." */

struct inode *root_directory;

struct inode *inode_create(unsigned mode)
{
    static uint64_t last_number;
    struct inode *inode = kmalloc(sizeof *inode);
    if (!inode)
        return NULL;
    inode->references = 1;
    inode->mode = mode;
    inode->uid = current_process()->credentials.user.effective;
    inode->gid = current_process()->credentials.group.effective;
    inode->number = ++last_number;
    inode->modified_ns = time_of_day_ns();
    list_init(&inode->entries);
    return inode;
}

void inode_release(struct inode *inode)
{
    while (inode && --inode->references == 0) {
        struct inode *parent = inode->parent;
        inode_free_pages(inode, 0);
        kfree(inode->target);
        kfree(inode);
        inode = parent;
    }
}

int inode_permits(const struct inode *inode, int wanted)
{
    const struct credentials *caller = &current_process()->credentials;
    unsigned granted = inode->mode;
    if (is_root())
        granted = S_ISDIR(granted) || (granted & EXECUTABLE_BY_ANY) ? ~0U : MAY_READ | MAY_WRITE;
    else if (caller->user.effective == inode->uid)
        granted >>= 6;
    else if (caller->group.effective == inode->gid)
        granted >>= 3;
    return wanted & ~granted ? -EACCES : 0;
}

int inode_set_target(struct inode *link, const char *target)
{
    char *copy = string_duplicate(target);
    if (!copy)
        return -ENOMEM;
    kfree(link->target);
    link->target = copy;
    link->size = strlen(copy);
    return 0;
}

struct entry *directory_find(struct inode *directory, const char *name)
{
    LIST_FOR_EACH(struct entry, entry, &directory->entries, link) {
        if (strcmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

int directory_link(struct inode *directory, const char *name, struct inode *inode)
{
    static uint64_t next_position = FIRST_ENTRY_POSITION;
    size_t name_size = strlen(name) + 1;
    struct entry *entry = kmalloc(sizeof *entry + name_size);
    if (!entry)
        return -ENOMEM;
    memcpy(entry->name, name, name_size);
    entry->inode = inode_share(inode);
    entry->position = next_position++;
    list_insert_before(&directory->entries, &entry->link);
    directory->modified_ns = time_of_day_ns();
    inode->links++;
    if (S_ISDIR(inode->mode)) {
        inode_share(directory);
        inode_release(inode->parent);
        inode->parent = directory;
        inode->name = entry->name;
    }
    return 0;
}

void directory_unlink(struct entry *entry)
{
    struct inode *inode = entry->inode;
    if (inode->name == entry->name)
        inode->name = NULL;
    inode->links--;
    inode_release(inode);
    list_remove(&entry->link);
    kfree(entry);
}

struct inode *directory_create(struct inode *directory, const char *name, unsigned mode)
{
    struct inode *inode = inode_create(mode);
    int error = inode ? directory_link(directory, name, inode) : -ENOMEM;
    inode_release(inode);
    return error ? NULL : inode;
}

void files_init(void)
{
    root_directory = inode_create(S_IFDIR | 0755);
    if (!root_directory)
        panic("no memory for the file system");
    root_directory->parent = inode_share(root_directory);
    root_directory->name = "";
    root_directory->links = 1;
    idle_process.directory = inode_share(root_directory);
    path_install("/tmp", S_IFDIR | S_ISVTX | 0777);
}
