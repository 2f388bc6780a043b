/* Prints a record's fields and its stack as members of a JSON object. */
#include "print.h"

static void sonde_print_word(struct sonde_printer *out, const struct sonde_type_field *field,
                             uint64_t value)
{
    const char *word = sonde_word_for(field, value);
    if (word)
        sonde_print_quoted(out, word);
    else
        sonde_print_unsigned(out, value);
}

static void sonde_print_arguments(struct sonde_printer *out, const struct sonde_record *record,
                                  unsigned first)
{
    sonde_print_char(out, '[');
    for (unsigned i = first; i < SONDE_RECORD_FIELDS && sonde_has_field(record, i); i++) {
        sonde_print_comma(out);
        sonde_print_unsigned(out, record->fields[i]);
    }
    sonde_print_char(out, ']');
}

static void sonde_print_provided(struct sonde_printer *out, struct sonde_source *source,
                                 const struct sonde_record *record)
{
    struct sonde_slice definition =
        source->string(source, sonde_field(record, SONDE_AT_DEFINITION));
    struct sonde_slice name, texts = sonde_slice_of(record->text.bytes, record->text.size);
    sonde_print_char(out, '{');
    for (unsigned i = SONDE_AT_VALUES; i < SONDE_RECORD_FIELDS; i++) {
        char type = sonde_next_provided(&definition, &name);
        uint64_t value = sonde_field(record, i);
        if (!type)
            break;
        sonde_print_comma(out);
        sonde_print_string(out, name);
        sonde_print_char(out, ':');
        if (type == 's')
            sonde_print_string(out, sonde_slice_take(&texts, value));
        else if (type == 'b')
            sonde_print(out, value ? "true" : "false");
        else if (type == 'i')
            sonde_print_signed(out, sonde_unzigzag(value));
        else
            sonde_print_unsigned(out, value);
    }
    sonde_print_char(out, '}');
}

/* The kinds from SONDE_AS_BOOLEAN on are written even when they are empty. */
static bool sonde_has_dump_field(const struct sonde_record *record,
                                 const struct sonde_type_field *field)
{
    if (field->traits & SONDE_NOT_DUMPED)
        return false;
    if (field->kind == SONDE_AS_TEXT && field->traits & SONDE_OPTIONAL)
        return record->text.size > 0;
    if (field->kind == SONDE_AS_FLAG)
        return sonde_field(record, field->index) & field->bit;
    return field->kind >= SONDE_AS_BOOLEAN || sonde_has_field(record, field->index);
}

void sonde_print_fields(struct sonde_printer *out, struct sonde_source *source,
                        const struct sonde_record *record, uint32_t type)
{
    for (const struct sonde_type_field *field = sonde_type_row(type)->fields; field->name;
         field++) {
        if (!sonde_has_dump_field(record, field))
            continue;
        uint64_t value = sonde_field(record, field->index);
        sonde_print_key(out, field->name);
        switch (field->kind) {
        case SONDE_AS_SIGNED:
            sonde_print_signed(out, value);
            break;
        case SONDE_AS_WORD:
        case SONDE_AS_TYPE:
            sonde_print_word(out, field, value);
            break;
        case SONDE_AS_FLAG:
        case SONDE_AS_BOOLEAN:
            sonde_print(out, value & field->bit ? "true" : "false");
            break;
        case SONDE_AS_STRING:
            sonde_print_string(out, source->string(source, value));
            break;
        case SONDE_AS_TEXT:
            sonde_print_string(out, record->text);
            break;
        case SONDE_AS_HEX:
            sonde_print_hex(out, record->data);
            break;
        case SONDE_AS_BASE64:
            sonde_print_base64(out, record->data);
            break;
        case SONDE_AS_ARGUMENTS:
            sonde_print_arguments(out, record, field->index);
            break;
        case SONDE_AS_PROVIDED:
            sonde_print_provided(out, source, record);
            break;
        default:
            sonde_print_unsigned(out, value);
        }
    }
}

/* Returns how many. */
static uint32_t sonde_print_addresses(struct sonde_printer *out, const struct sonde_record *record,
                                      unsigned which, unsigned word_size)
{
    if (!record->parts[which])
        return 0;
    uint32_t count = 0;
    struct sonde_raw_run run;
    sonde_first_run(record, which, word_size, &run);
    do {
        sonde_print_comma(out);
        sonde_print_unsigned(out, run.pc);
        for (uint32_t i = run.caller_count; i-- > 0;) {
            sonde_print_char(out, ',');
            sonde_print_unsigned(out, run.callers[i]);
        }
        count += 1 + run.caller_count;
    } while (sonde_next_run(record->parts[which], word_size, &run));
    return count;
}

static void sonde_print_hints(struct sonde_printer *out, const struct sonde_raw_run *run)
{
    const uint64_t *hint = run->hints;
    for (unsigned slot = 0; slot <= SONDE_HINT_SLOTS; slot++) {
        if (!(run->hint_mask >> slot & 1))
            continue;
        sonde_print_char(out, ',');
        sonde_print_unsigned(out, slot);
        sonde_print_char(out, ',');
        sonde_print_unsigned(out, *hint++);
    }
}

/* A list for each exact pc: its place in the stack, and then slots and their hints in turn.
 * The first frame of a part is always exact, so it is listed only for its hints. */
static void sonde_print_exact_frames(struct sonde_printer *out, const struct sonde_record *record,
                                     unsigned word_size)
{
    uint32_t place = 0;
    bool has_begun = false;
    for (unsigned which = 0; which < SONDE_PARTS; which++) {
        if (!record->parts[which])
            continue;
        uint32_t first = place;
        struct sonde_raw_run run;
        sonde_first_run(record, which, word_size, &run);
        do {
            if (run.hint_mask || place != first) {
                sonde_print(out, has_begun ? ",[" : ",\"exact\":[[");
                sonde_print_unsigned(out, place);
                sonde_print_hints(out, &run);
                sonde_print_char(out, ']');
                has_begun = true;
            }
            place += 1 + run.caller_count;
        } while (sonde_next_run(record->parts[which], word_size, &run));
    }
    if (has_begun)
        sonde_print_char(out, ']');
}

static void sonde_print_copy(struct sonde_printer *out, const struct sonde_raw_part *part)
{
    struct sonde_slice registers = sonde_slice_of(part->registers.bytes, part->registers.size);
    sonde_print(out, "{\"registers\":[");
    for (uint64_t mask = part->register_mask, value; mask != 0; mask >>= 1) {
        sonde_print_comma(out);
        if (mask & 1 && sonde_take_varint(&registers, &value))
            sonde_print_unsigned(out, value);
        else
            sonde_print(out, "null");
    }
    sonde_print(out, "],\"stack\":");
    sonde_print_base64(out, part->copy);
    sonde_print_char(out, '}');
}

void sonde_print_stack(struct sonde_printer *out, const struct sonde_record *record,
                       unsigned word_size)
{
    sonde_print(out, ",\"stack\":[");
    uint32_t kernel_frames = sonde_print_addresses(out, record, SONDE_KERNEL_PART, word_size);
    sonde_print_addresses(out, record, SONDE_USER_PART, word_size);
    sonde_print(out, "],\"kernel_frames\":");
    sonde_print_unsigned(out, kernel_frames);
    sonde_print_exact_frames(out, record, word_size);
    for (unsigned which = 0; which < SONDE_PARTS; which++) {
        const struct sonde_raw_part *part = record->parts[which];
        if (part && part->end) {
            sonde_print_key(out, which == SONDE_KERNEL_PART ? "kernel_end" : "user_end");
            sonde_print_quoted(out, part->end & SONDE_WALK_CUT ? "cut" : "bad_pointer");
        }
        if (part && part->is_copied) {
            sonde_print_key(out, which == SONDE_KERNEL_PART ? "kernel_copy" : "user_copy");
            sonde_print_copy(out, part);
        }
    }
}
