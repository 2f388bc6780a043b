/* Folders that the host lends. Names come when they are looked for, and a file when it is opened.
 */
#include "host/lending.h"

#include "files/inode.h"
#include "host/requests.h"
#include "time/time.h"

static int fetch_content(struct inode *file, const char *path)
{
    uint64_t size = file->size, modified_ns = file->modified_ns;
    int error = 0;
    for (uint64_t done = 0; !error && done < size;) {
        const struct link_reply *reply = host_ask(LINK_ASK_CONTENT, path, done, size - done);
        if (reply->size <= 0)
            error = -EIO;
        else if (inode_write(file, done, reply->bytes, reply->size) != reply->size)
            error = -ENOSPC;
        done += reply->size;
    }
    file->modified_ns = modified_ns;
    if (error)
        inode_free_pages(file, 0);
    else
        file->refresh = NULL;
    return error;
}

static int fetch_names(struct inode *directory, const char *name);

/* What was staged under that name stays, and a staged folder gains the host's files. */
static int add_entry(struct inode *directory, const struct link_entry *lent)
{
    const struct entry *entry = directory_find(directory, lent->name);
    struct inode *inode =
        entry ? entry->inode : directory_create(directory, lent->name, lent->mode);
    if (!inode)
        return -ENOMEM;
    if (S_ISDIR(inode->mode) && !inode->refresh)
        inode->refresh = fetch_names;
    if (!entry && S_ISREG(inode->mode)) {
        inode->uid = inode->gid = 0;
        inode->size = lent->size;
        inode->modified_ns = lent->modified * NS_PER_SECOND;
        inode->refresh = fetch_content;
    }
    return 0;
}

static int keep_names(struct inode *directory, const char *name)
{
    (void)directory, (void)name;
    return 0;
}

static int fetch_names(struct inode *directory, const char *name)
{
    static char buffer[PATH_MAX];
    const struct entry *known = name ? directory_find(directory, name) : NULL;
    if (known && (!S_ISDIR(known->inode->mode) || known->inode->refresh))
        return 0;
    const char *path = path_of(directory, name ?: "", buffer);
    int error = path ? 0 : -ENAMETOOLONG;
    /* Python lists a folder again whenever its time has changed. */
    uint64_t modified_ns = directory->modified_ns;
    for (uint64_t count = 0; !error;) {
        const struct link_reply *reply =
            host_ask(name ? LINK_ASK_ENTRY : LINK_ASK_ENTRIES, path, count, LINK_REPLY_LIMIT);
        const struct link_entry *entries = (const void *)reply->bytes;
        for (size_t i = 0; !error && i < reply->size / sizeof *entries; i++, count++)
            error = add_entry(directory, &entries[i]);
        if (name || reply->size == 0)
            break;
    }
    directory->modified_ns = modified_ns;
    if (!name && !error)
        directory->refresh = keep_names;
    return error;
}

void lending_start(void)
{
    struct location list;
    if (path_lookup(AT_FDCWD, JOB_LENT_PATH, 0, &list))
        return;
    const char *paths = list.inode->initrd_data;
    for (size_t at = 0; at < list.inode->size; at += strlen(paths + at) + 1)
        path_install(paths + at, S_IFDIR | 0755)->refresh = fetch_names;
}
