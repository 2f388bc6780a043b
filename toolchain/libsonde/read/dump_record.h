/* Parses one object of the JSON dump, an event or a mark, into a record. */
#ifndef SONDE_READ_DUMP_RECORD_H
#define SONDE_READ_DUMP_RECORD_H

#include "read/json.h"
#include "read/sonde_read.h"

/* A mark's place among the events is kept in a field that no type of mark uses. */
enum {
    SONDE_AT_AFTER = SONDE_RECORD_FIELDS - 1
};

/* What an object says about its stack. */
struct sonde_dump_stack {
    SONDE_ARRAY(uint64_t) addresses;
    SONDE_ARRAY(struct sonde_exact_frame) exact;
    bool has_kernel_frames;
    uint64_t kernel_frames;
    struct sonde_raw_part parts[SONDE_PARTS];
    struct sonde_buffer registers[SONDE_PARTS], copies[SONDE_PARTS];
    uint64_t callers[SONDE_PARTS][SONDE_MAX_DEPTH];
};

struct sonde_dump_parser {
    struct sonde_json json;
    struct sonde_source *source; /* for its strings and word size */

    struct sonde_record record;
    uint64_t lost_samples;
    bool says_if_code; /* a mapping's "is_code" is there */
    struct sonde_buffer text, data;
    const char *provided; /* where a provider's values stand in the text */
    struct sonde_dump_stack stack;
};

/* False for an object whose type is unknown or not in the set, and after an error. */
bool sonde_parse_record(struct sonde_dump_parser *parser, uint64_t types);
/* Reads the member whose key was just read, if this type of record has it. */
bool sonde_parse_own_field(struct sonde_dump_parser *parser, uint32_t type);
/* sonde_json_string(), with the limit for a name. */
bool sonde_parse_name(struct sonde_json *json);
void sonde_dump_parser_free(struct sonde_dump_parser *parser);

/* dump_stack.c */
void sonde_begin_stack(struct sonde_dump_stack *stack);
/* Reads the member whose key was just read, if it is about the stack. */
bool sonde_parse_stack_member(struct sonde_json *json, struct sonde_dump_stack *stack);
/* Without `kernel_frames`, all goes into the user part. */
void sonde_finish_stack(struct sonde_json *json, struct sonde_dump_stack *stack, unsigned word_size,
                        struct sonde_record *record);

#endif
