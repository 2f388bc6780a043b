/* Reads symbols from text: nm's output (also with -S or -C), System.map, /proc/kallsyms or
 * the perf-PID.map of a program that generates code. */
#include "base/text.h"
#include "read/lines.h"
#include "symbols/internal.h"

#include <ctype.h>

/* How far the last function may run, when nothing follows it to say. */
enum {
    LAST_SYMBOL_SIZE = 4096
};

struct listed {
    struct sonde_elf_symbol symbol;
    bool is_code;
};

static void skip_blanks(struct sonde_bytes *line)
{
    while (sonde_bytes_left(line) && isspace(*line->at))
        line->at++;
}

static bool take_hex(struct sonde_bytes *line, size_t least_digits, uint64_t *value)
{
    struct sonde_bytes rest = *line;
    if (sonde_bytes_left(&rest) > 2 && memcmp(rest.at, "0x", 2) == 0)
        rest.at += 2;
    uint64_t number = 0;
    size_t digits = 0;
    for (; sonde_bytes_left(&rest) && sonde_hex_digit(*rest.at) >= 0; rest.at++, digits++)
        number = number << 4 | (uint64_t)sonde_hex_digit(*rest.at);
    if (digits < least_digits || digits > 16 || !sonde_bytes_left(&rest) || !isspace(*rest.at))
        return false;
    skip_blanks(&rest);
    *line = rest;
    *value = number;
    return true;
}

/* In nm's lines a number has at least two digits, which tells it from the letter for a type. */
static int take_type(struct sonde_bytes *line, struct sonde_elf_symbol *symbol)
{
    if (!take_hex(line, 2, &symbol->address))
        return 0;
    take_hex(line, 2, &symbol->size);
    int type = (int)sonde_bytes_integer(line, 1);
    return isalpha(type) && isspace((int)sonde_bytes_integer(line, 1)) && tolower(type) != 'a'
               ? type
               : 0;
}

static bool parse_line(struct sonde_object *object, struct sonde_bytes line, struct listed *listed)
{
    struct sonde_elf_symbol *symbol = &listed->symbol;
    *listed = (struct listed){0};
    skip_blanks(&line);
    int type = 'T';
    if (!object->is_perf_map)
        type = take_type(&line, symbol);
    else if (!take_hex(&line, 1, &symbol->address) || !take_hex(&line, 1, &symbol->size))
        return false;
    if (!type)
        return false;
    skip_blanks(&line);
    /* After a tab, kallsyms gives the module and nm -l the source line. */
    const uint8_t *tab = memchr(line.at, '\t', sonde_bytes_left(&line));
    line.end = tab ? tab : line.end;
    while (sonde_bytes_left(&line) && isspace(line.end[-1]))
        line.end--;
    symbol->name = sonde_arena_copy(&object->arena, line.at, sonde_bytes_left(&line));
    symbol->is_function = object->is_perf_map;
    symbol->is_global = type == 'T';
    symbol->is_weak = type == 'W';
    listed->is_code = strchr("TtWi", type) != NULL;
    return symbol->name[0] != '\0';
}

static int compare_addresses(const void *left, const void *right)
{
    const struct listed *a = left, *b = right;
    return a->symbol.address != b->symbol.address
               ? SONDE_COMPARE(a->symbol.address, b->symbol.address)
               : SONDE_COMPARE(b->is_code, a->is_code);
}

static bool marks_end_of_code(const char *name)
{
    name += strspn(name, "_");
    return strcmp(name, "etext") == 0 || strcmp(name, "text_end") == 0;
}

/* Code ends where the next piece of data begins. */
static void add_code(struct sonde_object *object, const struct listed *entries, size_t count)
{
    uint64_t limit = entries[count - 1].symbol.address +
                     SONDE_MAX(entries[count - 1].symbol.size, LAST_SYMBOL_SIZE);
    uint64_t next_data = limit;
    for (size_t i = count; i-- > 0;) {
        const struct sonde_elf_symbol *symbol = &entries[i].symbol;
        if (!entries[i].is_code || marks_end_of_code(symbol->name))
            next_data = symbol->address;
        else
            sonde_add_symbol(object, symbol, next_data, NULL);
    }
    sonde_settle_symbols(object);
}

bool sonde_read_listing(struct sonde_object *object, struct sonde_error *error)
{
    SONDE_ARRAY(struct listed) entries = {0};
    struct sonde_buffer text = {0};
    struct sonde_lines lines = {.rest = (const char *)object->file.bytes,
                                .rest_size = object->file.size};
    sonde_normalize_text(&lines.rest, &lines.rest_size, &text);
    for (struct listed listed; sonde_next_line(&lines);)
        if (parse_line(object, sonde_bytes_of(lines.line, lines.size), &listed))
            SONDE_APPEND(entries, listed);
    SONDE_SORT(entries, compare_addresses);
    bool is_blanked = entries.count > 1 && entries.items[entries.count - 1].symbol.address == 0;
    if (entries.count)
        add_code(object, entries.items, entries.count);
    free(entries.items);
    sonde_buffer_free(&text);
    if (is_blanked)
        return sonde_fail(error, "all its addresses are 0, as /proc/kallsyms shows them to all "
                                 "but root");
    if (object->file.size == 0)
        return sonde_fail(error, "it is empty; if it is in /proc, give a copy of it");
    if (!object->symbols.count && object->is_perf_map)
        return sonde_fail(error, "it has no line of the form ADDRESS SIZE NAME");
    if (!object->symbols.count)
        return sonde_fail(error, "neither an ELF file nor a listing of functions, as from nm");
    const struct sonde_symbol *last = &object->symbols.items[object->symbols.count - 1].symbol;
    object->code_start = object->symbols.items[0].symbol.address;
    object->code_end = last->address + last->size;
    return true;
}
