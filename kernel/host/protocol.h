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
    LINK_STATUS,        /* one byte, the job's exit status */
    LINK_FILES,         /* link_file records; one without a path is the guest's last word */
    LINK_INPUT_REQUEST, /* a link_input_request, then padding up to LINK_FRAME_LIMIT */
};

enum {
    LINK_FRAME_LIMIT = 256 * 1024,
    LINK_INPUT_LIMIT = 64 * 1024,
    LINK_PATH_LIMIT = 4096,
};

/* The host answers in guest RAM before it takes the padding. The padding is more than the link
 * holds, so the guest stands still inside one instruction until the answer is there, and the
 * wait costs no guest time. */
struct link_input_request {
    uint64_t reply_offset; /* of a link_input_reply, from the start of RAM */
    uint64_t size;
};

enum {
    LINK_INPUT_ENDED = 0,
    LINK_INPUT_NOT_YET = -1,
};

struct link_input_reply {
    int64_t size; /* or one of LINK_INPUT_ */
    uint8_t bytes[LINK_INPUT_LIMIT];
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
