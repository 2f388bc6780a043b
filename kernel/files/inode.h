/* The file system, which lives in RAM: inodes, their contents, directories and paths. */
#ifndef FILES_INODE_H
#define FILES_INODE_H

#include "lib/list.h"

#include <linux/fcntl.h>
#include <linux/limits.h>
#include <linux/stat.h>

#define PERMISSION_BITS 07777
#define MAY_EXECUTE 1
#define MAY_WRITE 2
#define MAY_READ 4

/* Files leave a part of RAM free, so that programs can still run. Names go on after contents. */
#define CONTENTS_LEAVE_ONE_IN 32
#define NAMES_LEAVE_ONE_IN 40

struct process;
struct inode;

/* Fills `content` when a generated file is opened. `process` is NULL outside /proc/PID. */
typedef int file_generator(struct inode *content, struct process *process);

struct inode {
    unsigned references; /* entries, open files, working directories, subdirectories */
    unsigned links;
    unsigned mode, uid, gid;
    uint64_t number, size, modified_ns;

    /* A regular file is read from the initrd in place, until something changes it. */
    const char *initrd_data;
    void **pages; /* NULL for a hole */
    size_t page_capacity;

    /* A directory. */
    struct list entries;
    struct inode *parent;
    const char *name; /* NULL once it is removed */

    char *target; /* of a symbolic link */

    /* Devices and generated files. */
    const struct file_operations *operations;
    file_generator *generate;
    struct process *process;
    /* Brings up to date before use: a directory's entry (all for NULL), a link's target, or the
     * contents of a file, which is given its path. */
    int (*refresh)(struct inode *inode, const char *name);
};

struct entry {
    struct list link;
    struct inode *inode;
    uint64_t position; /* rises along the list, so that a listing survives removals */
    char name[];
};

extern struct inode *root_directory;

/* Owned by the current process. */
struct inode *inode_create(unsigned mode);
void inode_release(struct inode *inode);
int inode_permits(const struct inode *inode, int wanted);
int inode_set_target(struct inode *link, const char *target);

static inline struct inode *inode_share(struct inode *inode)
{
    inode->references++;
    return inode;
}

static inline int inode_refresh(struct inode *inode, const char *name)
{
    return inode->refresh ? inode->refresh(inode, name) : 0;
}

/* Contents. Reads and writes return how many bytes they moved. */
size_t inode_read(struct inode *inode, uint64_t offset, void *buffer, size_t size);
long inode_write(struct inode *inode, uint64_t offset, const void *data, size_t size);
int inode_resize(struct inode *inode, uint64_t size);
/* These two return 0 if all was stored. */
int inode_append(struct inode *inode, const void *data, size_t size);
int inode_print(struct inode *inode, const char *pattern, ...) PRINTF_LIKE(2);

static inline bool inode_read_exactly(struct inode *inode, uint64_t offset, void *buffer,
                                      size_t size)
{
    return inode_read(inode, offset, buffer, size) == size;
}

/* A new reference to the page at `offset`. Only a shared one is sure to be the file's own. */
void *inode_page(struct inode *inode, uint64_t offset, bool is_shared);
void inode_free_pages(struct inode *inode, size_t first);

/* Directories. These check no permissions. */
struct entry *directory_find(struct inode *directory, const char *name);
int directory_link(struct inode *directory, const char *name, struct inode *inode);
void directory_unlink(struct entry *entry);
/* Makes and links a new inode, which the directory holds. */
struct inode *directory_create(struct inode *directory, const char *name, unsigned mode);
/* For boot: finds or makes an inode and the directories above it, or panics. */
struct inode *path_install(const char *path, unsigned mode);

/* Where a path leads. It holds no references, so it is good until the thread sleeps. */
struct location {
    struct inode *directory;
    struct inode *inode; /* NULL if the last name does not exist */
    char name[NAME_MAX + 1];
};

enum lookup_flags {
    LOOKUP_FOLLOW = 1,     /* a symbolic link at the end */
    LOOKUP_MAY_CREATE = 2, /* the last name need not exist */
};

/* A relative path starts at the descriptor `base`, or at AT_FDCWD. */
int path_lookup(int base, const char *path, int flags, struct location *found);
int path_lookup_user(int base, uintptr_t path, int flags, struct location *found);
/* The absolute path of a name in a directory (of itself, for ""), or NULL if it is too long. */
const char *path_of(const struct inode *directory, const char *name, char buffer[PATH_MAX]);
/* Makes the missing inode at a location, if the current process may. */
int location_create(struct location *location, unsigned mode);
/* These return 0 if the current process may add the name there, or else remove or replace it. */
int location_permits_adding(const struct location *location);
int location_permits_change(const struct location *location);

void files_init(void);

#endif
