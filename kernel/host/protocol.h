/* What the guest and the host say to each other. The kernel, init and sonde all include this. */
#ifndef KERNEL_HOST_PROTOCOL_H
#define KERNEL_HOST_PROTOCOL_H

#include <stdint.h>

/* The guest sends frames: this header, little-endian, then `size` bytes. */
struct link_frame {
    uint32_t channel;
    uint32_t size;
};

enum link_channel {
    LINK_STDOUT = 1,
    LINK_STDERR,
    LINK_RECORDING,
    LINK_STATUS,  /* one byte, the job's exit status */
    LINK_FILES,   /* link_file records; one without a path is the guest's last word */
    LINK_REQUEST, /* a link_request, then padding up to LINK_FRAME_LIMIT */
    LINK_MISSING, /* an absolute path or a syscall's name that was asked for in vain, and a NUL */
};

enum {
    LINK_FRAME_LIMIT = 256 * 1024,
    LINK_REPLY_LIMIT = 64 * 1024,
    LINK_PATH_LIMIT = 4096,
    LINK_NAME_LIMIT = 256,
};

/* All but the first are about a path in a lent folder. */
enum link_question {
    LINK_ASK_INPUT,   /* standard input */
    LINK_ASK_ENTRY,   /* its link_entry */
    LINK_ASK_ENTRIES, /* a folder's link_entries, after the first `offset` of them */
    LINK_ASK_CONTENT, /* a file's bytes, from `offset` */
};

/* The host answers in guest RAM before it takes the padding. The padding is more than the link
 * holds, so the guest stands still inside one instruction until the answer is there, and the
 * wait costs no guest time. */
struct link_request {
    uint64_t reply_offset; /* of a link_reply, from the start of RAM */
    uint64_t size;         /* the most bytes wanted */
    uint64_t question, offset;
    char path[LINK_PATH_LIMIT];
};

enum {
    LINK_INPUT_NOT_YET = -1,
};

struct link_reply {
    int64_t size; /* 0 if there is nothing, or no more */
    uint8_t bytes[LINK_REPLY_LIMIT];
};

struct link_entry {
    uint64_t size, modified; /* in bytes, and in seconds since 1970 */
    uint64_t mode;           /* as on Linux, of a file or a folder */
    char name[LINK_NAME_LIMIT];
};

/* A file or folder below the working directory: this, then its path, then its content. */
struct link_file {
    uint64_t size;
    uint32_t path_size;
    uint16_t is_folder;
    uint16_t permissions;
};

/* The job is a file of NUL-terminated lines, each starting with one of these letters. */
#define JOB_PATH "/etc/job"
#define JOB_FOLDER "/out"
/* The lent folders, each with a NUL after it. */
#define JOB_LENT_PATH "/etc/job.lent"
enum {
    JOB_ARGUMENT = 'A',
    JOB_VARIABLE = 'V',
    JOB_ON_CONSOLE = 'C',  /* the user is at the console, so the job gets it */
    JOB_SENDS_FILES = 'F', /* the host wants their content, and not only to know of them */
};

/* Every staged file was last changed at this time, so any other time shows a write. */
enum {
    JOB_STAGED_TIME = 946684800 /* the start of 2000 */
};

#endif
