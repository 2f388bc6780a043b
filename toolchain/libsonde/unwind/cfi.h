/* Call-frame information: for each address, the rules that give back the caller's registers. */
#ifndef SONDE_UNWIND_CFI_H
#define SONDE_UNWIND_CFI_H

#include "symbols/elf.h"
#include "unwind/unwind.h"

enum sonde_rule_kind {
    SONDE_RULE_UNCHANGED,
    SONDE_RULE_UNDEFINED,
    SONDE_RULE_AT_OFFSET, /* from the CFA, which is the stack pointer before the call */
    SONDE_RULE_IS_OFFSET,
    SONDE_RULE_IS_REGISTER, /* `base` plus `offset` */
    SONDE_RULE_AT_EXPRESSION,
    SONDE_RULE_IS_EXPRESSION,
};

struct sonde_rule {
    uint8_t kind;
    uint8_t target, base; /* registers */
    uint32_t expression_size;
    union {
        int64_t offset;
        const uint8_t *expression;
    };
};

struct sonde_cfi_row {
    struct sonde_rule cfa, registers[SONDE_REGISTER_COUNT];
};

/* One function's entry (an FDE), with what it shares with others (its CIE). */
struct sonde_cfi_entry {
    uint64_t start, size;
    struct sonde_bytes initial_program, program;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t return_register;
    bool is_signal_frame;
};

struct sonde_cfi_table {
    struct sonde_cfi_index *items; /* by address */
    size_t count, capacity;
};

/* Adds a file's .eh_frame and .debug_frame to a table that starts zeroed; free its `items`. */
void sonde_cfi_add(struct sonde_cfi_table *table, const struct sonde_elf *elf);
bool sonde_cfi_find(const struct sonde_cfi_table *table, uint64_t address,
                    struct sonde_cfi_entry *entry);

/* The rules at an address. False if the entry is malformed. */
bool sonde_cfi_row(const struct sonde_cfi_entry *entry, uint64_t address,
                   struct sonde_cfi_row *row);
/* Whether the function finds its frame by this register anywhere. */
bool sonde_cfi_uses_frame_pointer(const struct sonde_cfi_entry *entry, unsigned frame_pointer);

struct sonde_piece {
    uint64_t start, size;
    const uint8_t *bytes;
};

/* The registers of one frame, and the copies of the memory that they point into. */
struct sonde_machine_state {
    const struct sonde_cpu *cpu;
    uint64_t pc;
    uint64_t registers[SONDE_TRAP_PC], valid; /* the special ones too */
    const struct sonde_piece *pieces;
    size_t piece_count;
    uint64_t stack_start;              /* where unwinding came onto the present stack */
    struct sonde_wanted_memory wanted; /* the first word of that stack that was not copied */
};

static inline void sonde_state_set(struct sonde_machine_state *state, unsigned number,
                                   uint64_t value, bool is_valid)
{
    state->registers[number] = value;
    state->valid = (state->valid & ~((uint64_t)1 << number)) | (uint64_t)is_valid << number;
}

/* Reads any word that was copied. */
bool sonde_state_peek(const struct sonde_machine_state *state, uint64_t address, unsigned size,
                      uint64_t *value);
bool sonde_state_register(const struct sonde_machine_state *state, uint64_t number,
                          uint64_t *value);
bool sonde_state_load(struct sonde_machine_state *state, uint64_t address, unsigned size,
                      uint64_t *value);
/* The value that a rule gives. `cfa` is NULL for the CFA's own rule. */
bool sonde_state_apply(struct sonde_machine_state *state, const struct sonde_rule *rule,
                       const uint64_t *cfa, uint64_t *value);

#endif
