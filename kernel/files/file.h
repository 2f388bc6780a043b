/* Open files and descriptors, and how other parts add devices and generated files. */
#ifndef FILES_FILE_H
#define FILES_FILE_H

#include "files/inode.h"

#include <linux/poll.h>

#define MAX_DESCRIPTORS 1024

struct file;

/* Each may be NULL. Buffers are user addresses. read and write may sleep. */
struct file_operations {
    int (*open)(struct file *file);
    /* An open file to share, in place of a new one of that name. */
    struct file *(*substitute)(const char *name);
    long (*read)(struct file *file, uintptr_t buffer, size_t size);
    long (*write)(struct file *file, uintptr_t buffer, size_t size);
    /* What is ready, as POLL* bits; call poll_notify() when that changes. NULL: always ready. */
    int (*poll)(struct file *file);
    long (*ioctl)(struct file *file, unsigned request, uintptr_t argument);
    void (*close)(struct file *file);
};

struct file {
    unsigned references;
    int flags; /* O_* */
    uint64_t offset;
    struct inode *inode;
    const struct file_operations *operations; /* NULL for a regular file or a directory */
    union {                                   /* for those operations */
        void *data;
        uint64_t count;
    };
    char path[]; /* absolute, or such as "pipe" */
};

struct descriptor {
    struct file *file;
    bool close_on_exec;
};

/* Call these from an INITCALL. `mode` is the permission bits, and root is the owner. */
void device_register(const char *path, unsigned mode, const struct file_operations *operations);
void generated_file_register(const char *path, unsigned mode, file_generator *generate);
/* /proc/PID/NAME, owned by that process's user. */
void process_file_register(const char *name, unsigned mode, file_generator *generate);
void proc_forget(struct process *process);

/* Opens a path as the current process would, with its working directory and permissions. */
int file_open(int base, const char *path, int flags, unsigned mode, struct file **opened);
int file_open_location(const struct location *location, int flags, struct file **opened);
/* An open file on a new inode that no directory holds. */
struct file *file_create_unnamed(const char *path, unsigned mode, int flags);
void file_release(struct file *file);

static inline struct file *file_share(struct file *file)
{
    file->references++;
    return file;
}

static inline bool file_can_read(const struct file *file)
{
    return (file->flags & O_ACCMODE) != O_WRONLY;
}

static inline bool file_can_write(const struct file *file)
{
    return (file->flags & O_ACCMODE) != O_RDONLY;
}

/* Of the current process. NULL if it is not open. */
struct file *descriptor_file(int fd);
/* The same, but it frees the descriptor and hands over its reference. */
struct file *descriptor_take(int fd);
/* Gives the caller's reference to the lowest free descriptor from `lowest`, or drops it. */
int descriptor_add(struct file *file, unsigned lowest, bool close_on_exec);
/* Opens a file that has only its operations, and returns its descriptor. */
int descriptor_create(const char *path, const struct file_operations *operations, int flags);
int descriptors_copy(struct process *child);
void descriptors_close_on_exec(void);
void descriptors_close_all(struct process *process);

void poll_notify(void);
extern uint64_t poll_changes; /* counts those calls */
/* Sleeps until the next one, as wait_on() does. */
int poll_wait(uint64_t deadline);
void epoll_forget(const struct file *file);

#endif
