/* Charges each stack to the instructions and lines of a function that it passes through. */
#include "sonde/annotate/annotate.h"

#include "model/model.h"
#include "symbols/search.h"

/* The line of the function's own file that an instruction belongs to, or 0. */
static uint32_t own_line(const struct annotation *annotation, size_t instruction)
{
    const struct sonde_source_line *lines;
    size_t count = sonde_object_lines(annotation->object,
                                      annotation->instructions[instruction].address, &lines);
    /* One copy of a destructor may inline another, whose lines are then its own too. */
    while (count > 1 && lines[count - 2].function && lines[count - 1].function &&
           strcmp(lines[count - 2].function, lines[count - 1].function) == 0)
        count--;
    return count && annotation->file && lines[count - 1].file == annotation->file
               ? lines[count - 1].line
               : 0;
}

static int compare_lines(const void *left, const void *right)
{
    const struct source_tally *a = left, *b = right;
    return SONDE_COMPARE(a->line, b->line);
}

static void list_lines(struct annotation *annotation)
{
    for (size_t i = 0; i < annotation->instruction_count; i++)
        sonde_object_want_lines(annotation->object, annotation->instructions[i].address);
    const struct sonde_source_line *lines;
    size_t depth = sonde_object_lines(annotation->object, annotation->symbol->address, &lines);
    annotation->file = depth ? lines[depth - 1].file : NULL;

    struct source_tally *tallies =
        sonde_allocate(annotation->instruction_count + 1, sizeof *tallies);
    for (size_t i = 0; i < annotation->instruction_count; i++)
        tallies[i].line = own_line(annotation, i);
    qsort(tallies, annotation->instruction_count, sizeof *tallies, compare_lines);
    size_t kept = 0;
    for (size_t i = 0; i < annotation->instruction_count; i++)
        if (tallies[i].line != (kept ? tallies[kept - 1].line : 0))
            tallies[kept++] = tallies[i];
    annotation->by_line = tallies;
    annotation->line_count = kept;
}

static size_t instruction_around(const struct annotation *annotation, uint64_t address)
{
    const struct sonde_instruction *found = sonde_find_by_address(
        annotation->instructions, annotation->instruction_count, sizeof *found, address);
    return found ? (size_t)(found - annotation->instructions) : 0;
}

struct charge {
    size_t stack; /* plus one */
    uint64_t amount;
    bool is_self;
};

static void add_charge(struct tally *tally, struct charge charge)
{
    if (tally->last_stack == charge.stack)
        return;
    tally->last_stack = charge.stack;
    tally->total += charge.amount;
    tally->self += charge.is_self ? charge.amount : 0;
}

static void charge_address(struct annotation *annotation, uint64_t address, struct charge charge)
{
    size_t instruction = instruction_around(annotation, address);
    struct source_tally key = {.line = own_line(annotation, instruction)};
    struct source_tally *line =
        bsearch(&key, annotation->by_line, annotation->line_count, sizeof key, compare_lines);
    add_charge(&annotation->tally, charge);
    add_charge(&annotation->by_instruction[instruction], charge);
    if (line)
        add_charge(&line->tally, charge);
}

bool annotate(struct annotation *annotation, struct sonde_profile *profile,
              const struct sonde_totals *totals, struct sonde_error *error)
{
    const struct sonde_symbol *symbol = annotation->symbol;
    if (!sonde_object_disassemble(annotation->object, symbol, &annotation->instructions,
                                  &annotation->instruction_count, error))
        return false;
    if (annotation->instruction_count == 0)
        return sonde_fail(error, "objdump shows no instructions for %s",
                          annotation->function->name);
    annotation->by_instruction =
        sonde_allocate(annotation->instruction_count, sizeof(struct tally));
    list_lines(annotation);
    for (size_t i = 0; i < totals->count; i++) {
        const struct sonde_frame *const *frames;
        size_t depth = sonde_profile_frames(profile, totals->items[i].stack, &frames);
        for (size_t k = 0; k < depth; k++) {
            struct sonde_place place = sonde_profile_place(profile, frames[k]);
            if (place.object == annotation->object &&
                place.address - symbol->address < symbol->size)
                charge_address(annotation, place.address,
                               (struct charge){i + 1, totals->items[i].amount, k == 0});
        }
    }
    return true;
}

void free_annotation(struct annotation *annotation)
{
    free(annotation->by_instruction);
    free(annotation->by_line);
}
