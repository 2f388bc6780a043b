/* The file that a recording becomes. It takes whole, sound chunks only, each of them once. */
#ifndef MACHINE_CAPTURE_H
#define MACHINE_CAPTURE_H

#include "base/bytes.h"
#include "base/map.h"
#include "format.h"

struct capture {
    char *path; /* NULL if it is only to be read */
    int file;   /* if `is_direct`, -1 until the first chunk */
    bool becomes_json;
    bool is_regular;  /* `path` is or will be a file, and no device or pipe */
    bool is_direct;   /* chunks go straight to `path`, and not by way of a scratch file */
    bool is_new_file; /* nothing stood at `path` before */
    uint64_t size;    /* as far as it is written */

    bool keeps_one_recording;        /* chunks of any but the first are left out */
    bool counts_instructions;        /* so chunks are to say, whatever their kernel believed */
    bool uses_wall_clock;            /* the same, the other way */
    struct sonde_open_options names; /* for a report on it straight after the run */
    uint64_t start_time;             /* in ticks: what came before is to be left out */
    struct sonde_buffer kernel_id;   /* for descriptions that have none */

    uint64_t chunk_count, recording, damaged_lines;
    struct sonde_chunk_header last_header; /* of the recording that began last in it */
    uint64_t last_time;                    /* in its ticks: no record of it is known to be later */
    bool has_stopped;                      /* the last description has a stop time */
    struct sonde_map seen;
    struct sonde_buffer arriving, unwritten;
    bool has_failed;
    struct sonde_error failure;
};

/* Nothing changes at `path` until there is something to put there. Of several captures with one
 * path, the last to be saved stays. Close the capture also after a failure. */
bool capture_open(struct capture *capture, const char *path, struct sonde_error *error);

/* While it is empty: has it only be read, and nothing appear at its path. */
bool capture_drop_path(struct capture *capture, struct sonde_error *error);

/* Adds one chunk, and gives it its checksum. */
void capture_add(struct capture *capture, const struct sonde_chunk_header *header,
                 const void *payload);
/* Adds the chunks that start in the first `size` bytes; they may run `beyond` bytes further. */
void capture_search(struct capture *capture, const uint8_t *bytes, size_t size, size_t beyond);
/* The same for bytes that come in portions. After the last, call capture_end_stream. */
void capture_stream(struct capture *capture, const void *bytes, size_t size);
void capture_end_stream(struct capture *capture);

/* Adds the chunks that are framed as lines in a serial log. */
void capture_log(struct capture *capture, const void *text, size_t size);

/* Opens what was captured. NULL if that is nothing, or cannot be read. If it is to become a file,
 * Ctrl-C and SIGTERM wait from here until the capture is closed, since they would lose it. */
struct sonde_profile *capture_read(struct capture *capture,
                                   const struct sonde_open_options *options,
                                   struct sonde_error *error);
/* Puts it in its place: as JSON, if the name asks for that. */
bool capture_save(struct capture *capture, struct sonde_profile *profile,
                  struct sonde_error *error);
void capture_close(struct capture *capture);

#endif
