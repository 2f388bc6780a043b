/* Runs a unit's line-number program (6.2), and looks addresses up in the result. */
#include "base/text.h"
#include "dwarf/internal.h"

enum {
    EXTENDED = 0,
    COPY = 1,
    ADVANCE_ADDRESS = 2,
    ADVANCE_LINE = 3,
    SET_FILE = 4,
    ADVANCE_BY_CONSTANT = 8,
    ADVANCE_BY_FIXED_AMOUNT = 9,
    LAST_OPCODE = 255,
};
enum {
    END_SEQUENCE = 1,
    SET_ADDRESS = 2
};
enum {
    CONTENT_PATH = 1,
    CONTENT_FOLDER = 2
};
enum {
    MAX_PATH_LENGTH = 4096
};

struct table {
    struct dwarf_unit *unit;
    struct dwarf_format format;
    unsigned instruction_size, line_range, first_special;
    int line_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    SONDE_ARRAY(const char *) folders;
    struct dwarf_row row;
};

static const char *join(struct table *table, const char *folder, const char *name)
{
    if (!name || *name == '/' || !folder || !*folder)
        return name;
    name += sonde_starts_with(name, "./") ? 2 : 0;
    char *path = sonde_format("%.*s/%.*s", MAX_PATH_LENGTH, folder, MAX_PATH_LENGTH, name);
    const char *kept = sonde_arena_copy(&table->unit->dwarf->arena, path, strlen(path));
    free(path);
    return kept;
}

/* The first folder is the compiler's own, and the others are relative to it. */
static void add_folder(struct table *table, const char *name)
{
    const char *path = table->folders.count ? join(table, table->folders.items[0], name) : name;
    SONDE_APPEND(table->folders, path);
}

static void add_file(struct table *table, const char *name, uint64_t folder)
{
    const char *path =
        join(table, folder < table->folders.count ? table->folders.items[folder] : NULL, name);
    SONDE_APPEND(table->unit->files, path);
}

static void read_old_paths(struct table *table, struct sonde_bytes *header)
{
    const char *name;
    add_folder(table, table->unit->folder);
    while (*(name = sonde_bytes_string(header)))
        add_folder(table, name);
    add_file(table, NULL, 0);
    while (*(name = sonde_bytes_string(header))) {
        add_file(table, name, sonde_bytes_uleb(header));
        sonde_bytes_uleb(header); /* its time */
        sonde_bytes_uleb(header); /* its size */
    }
}

static void read_paths(struct table *table, struct sonde_bytes *header, bool are_files)
{
    unsigned column_count = sonde_bytes_integer(header, 1);
    const struct sonde_bytes all_columns = *header;
    for (unsigned i = 0; i < 2 * column_count; i++)
        sonde_bytes_uleb(header);
    uint64_t count = sonde_bytes_uleb(header);
    for (count = SONDE_MIN(count, sonde_bytes_left(header)); count > 0 && !header->failed;
         count--) {
        struct sonde_bytes columns = all_columns;
        const char *name = NULL;
        uint64_t folder = 0;
        for (unsigned i = 0; i < column_count; i++) {
            uint64_t content = sonde_bytes_uleb(&columns), form = sonde_bytes_uleb(&columns);
            struct dwarf_value value = sonde_dwarf_take_value(header, table->format, form);
            if (content == CONTENT_PATH)
                name = sonde_dwarf_text(table->unit, value);
            else if (content == CONTENT_FOLDER)
                folder = value.number;
        }
        if (are_files)
            add_file(table, name, folder);
        else
            add_folder(table, name);
    }
}

/* Leaves `bytes` at the program. */
static bool read_header(struct table *table, struct sonde_bytes *bytes)
{
    unsigned version = table->format.version;
    sonde_bytes_take(bytes, version >= 5 ? 2 : 0); /* the sizes of addresses and selectors */
    uint64_t size = sonde_bytes_integer(bytes, table->format.offset_size);
    struct sonde_bytes header = sonde_bytes_slice(bytes, 0, size);
    sonde_bytes_take(bytes, size);
    table->instruction_size = sonde_bytes_integer(&header, 1);
    sonde_bytes_take(&header, version >= 4 ? 2 : 1); /* for VLIW; and for breakpoints */
    unsigned line_base = sonde_bytes_integer(&header, 1);
    table->line_base = line_base <= INT8_MAX ? (int)line_base : (int)line_base - 256;
    table->line_range = sonde_bytes_integer(&header, 1);
    table->first_special = sonde_bytes_integer(&header, 1);
    table->operand_counts = sonde_bytes_take(&header, (uint64_t)table->first_special - 1);
    if (version < 5) {
        read_old_paths(table, &header);
    } else {
        read_paths(table, &header, false);
        read_paths(table, &header, true);
    }
    return !header.failed && table->line_range > 0;
}

static size_t first_row_of(const struct dwarf_unit *unit, size_t sequence)
{
    return sequence ? unit->sequence_ends.items[sequence - 1] : 0;
}

/* Of several rows at one address, only the last covers any code. */
static void add_row(struct table *table)
{
    struct dwarf_unit *unit = table->unit;
    size_t first = first_row_of(unit, unit->sequence_ends.count);
    if (unit->rows.count > first &&
        unit->rows.items[unit->rows.count - 1].address == table->row.address)
        unit->rows.count--;
    SONDE_APPEND(unit->rows, table->row);
}

static void end_sequence(struct table *table)
{
    struct dwarf_unit *unit = table->unit;
    size_t index = unit->sequence_ends.count, first = first_row_of(unit, index);
    if (unit->rows.count > first) {
        *SONDE_PUSH(unit->sequences) =
            (struct dwarf_span){unit->rows.items[first].address, table->row.address, index};
        SONDE_APPEND(unit->sequence_ends, unit->rows.count);
    }
    table->row = (struct dwarf_row){.file = 1, .line = 1};
}

static void execute_extended(struct table *table, struct sonde_bytes *program)
{
    uint64_t size = sonde_bytes_uleb(program);
    struct sonde_bytes operation = sonde_bytes_slice(program, 0, size);
    sonde_bytes_take(program, size);
    unsigned opcode = sonde_bytes_integer(&operation, 1);
    if (opcode == END_SEQUENCE)
        end_sequence(table);
    else if (opcode == SET_ADDRESS)
        table->row.address = sonde_bytes_integer(&operation, SONDE_MIN(size - 1, 8));
}

static void advance(struct table *table, unsigned special_opcode)
{
    table->row.address +=
        (special_opcode - table->first_special) / table->line_range * table->instruction_size;
}

static void execute(struct table *table, struct sonde_bytes *program)
{
    unsigned opcode = sonde_bytes_integer(program, 1);
    if (opcode >= table->first_special) {
        advance(table, opcode);
        table->row.line += table->line_base + (opcode - table->first_special) % table->line_range;
        add_row(table);
        return;
    }
    switch (opcode) {
    case EXTENDED:
        execute_extended(table, program);
        break;
    case COPY:
        add_row(table);
        break;
    case ADVANCE_ADDRESS:
        table->row.address += sonde_bytes_uleb(program) * table->instruction_size;
        break;
    case ADVANCE_LINE:
        table->row.line += (uint32_t)sonde_bytes_sleb(program);
        break;
    case SET_FILE:
        table->row.file = sonde_bytes_uleb(program);
        break;
    case ADVANCE_BY_CONSTANT:
        advance(table, LAST_OPCODE);
        break;
    case ADVANCE_BY_FIXED_AMOUNT:
        table->row.address += sonde_bytes_integer(program, 2);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
            sonde_bytes_uleb(program);
    }
}

void sonde_dwarf_read_line_table(struct dwarf_unit *unit)
{
    struct table table = {.unit = unit, .format = unit->format, .row = {.file = 1, .line = 1}};
    struct sonde_bytes section =
        sonde_dwarf_bytes(unit->dwarf, DWARF_LINES, unit->line_table.number);
    struct sonde_bytes program = sonde_dwarf_take_unit(&section, &table.format);
    if (unit->line_table.form && !program.failed && read_header(&table, &program))
        while (sonde_bytes_left(&program) && sonde_dwarf_may_work(unit->dwarf))
            execute(&table, &program);
    sonde_dwarf_sort_spans(&unit->sequences);
    free((void *)table.folders.items);
}

const struct dwarf_row *sonde_dwarf_find_row(const struct dwarf_unit *unit, uint64_t address)
{
    const struct dwarf_span *sequence = sonde_dwarf_find_span(&unit->sequences, address);
    if (!sequence)
        return NULL;
    size_t first = first_row_of(unit, sequence->owner);
    return sonde_find_by_address(unit->rows.items + first,
                                 unit->sequence_ends.items[sequence->owner] - first,
                                 sizeof *unit->rows.items, address);
}
