/* Turns what the JSON dump says of a stack back into the format's two parts. */
#include "base/text.h"
#include "read/dump_record.h"

enum {
    MOST_REGISTERS = 64
};

struct sonde_exact_frame {
    uint64_t place;
    uint8_t hint_mask;
    uint64_t hints[SONDE_HINT_SLOTS + 1]; /* by slot */
};

void sonde_begin_stack(struct sonde_dump_stack *stack)
{
    stack->addresses.count = stack->exact.count = 0;
    stack->has_kernel_frames = false;
    stack->kernel_frames = 0;
    for (unsigned which = 0; which < SONDE_PARTS; which++) {
        stack->parts[which].end = 0;
        stack->parts[which].is_copied = false;
    }
}

static bool is_within_depth(struct sonde_json *json, size_t count)
{
    return count <= SONDE_DEEPEST_STACK ||
           sonde_json_fail(json, "a stack is deeper than the limit of %d frames",
                           SONDE_DEEPEST_STACK);
}

static void parse_addresses(struct sonde_json *json, struct sonde_dump_stack *stack)
{
    SONDE_RESERVE(stack->addresses, SONDE_DEEPEST_STACK + 1);
    stack->addresses.count =
        sonde_json_integers(json, stack->addresses.items, SONDE_DEEPEST_STACK + 1);
    is_within_depth(json, stack->addresses.count);
}

static void parse_exact(struct sonde_json *json, struct sonde_dump_stack *stack)
{
    for (sonde_json_enter(json, '[');
         sonde_json_element(json) && is_within_depth(json, stack->exact.count + 1);) {
        uint64_t numbers[1 + 2 * (SONDE_HINT_SLOTS + 1)] = {0};
        size_t count = sonde_json_integers(json, numbers, SONDE_COUNT(numbers));
        struct sonde_exact_frame *frame = SONDE_PUSH(stack->exact);
        frame->place = numbers[0];
        for (size_t i = 1; i + 1 < count && numbers[i] <= SONDE_HINT_SLOTS; i += 2) {
            frame->hint_mask |= 1 << numbers[i];
            frame->hints[numbers[i]] = numbers[i + 1];
        }
    }
}

static void parse_registers(struct sonde_json *json, struct sonde_raw_part *part,
                            struct sonde_buffer *packed)
{
    part->register_mask = packed->count = 0;
    sonde_json_enter(json, '[');
    for (unsigned number = 0; sonde_json_element(json); number++) {
        if (number >= MOST_REGISTERS || sonde_json_peek(json) == SONDE_JSON_NULL) {
            sonde_json_skip(json);
            continue;
        }
        sonde_buffer_uleb(packed, sonde_json_integer(json));
        part->register_mask |= (uint64_t)1 << number;
    }
}

static void parse_copy(struct sonde_json *json, struct sonde_dump_stack *stack, unsigned which)
{
    struct sonde_raw_part *part = &stack->parts[which];
    struct sonde_buffer *registers = &stack->registers[which], *copy = &stack->copies[which];
    part->register_mask = registers->count = copy->count = 0;
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "registers"))
            parse_registers(json, part, registers);
        else if (!sonde_json_is(json, "stack"))
            sonde_json_skip(json);
        else if (sonde_json_string(json) && !sonde_decode_base64(json->text, json->size, copy))
            sonde_json_fail(json, "the copy of a stack is not base64");
    }
    part->is_copied = true;
    part->registers = (struct sonde_slice){registers->items, registers->count};
    part->copy = (struct sonde_slice){copy->items, copy->count};
}

bool sonde_parse_stack_member(struct sonde_json *json, struct sonde_dump_stack *stack)
{
    unsigned which = json->size > 0 && json->text[0] == 'k' ? SONDE_KERNEL_PART : SONDE_USER_PART;
    if (sonde_json_is(json, "stack")) {
        parse_addresses(json, stack);
    } else if (sonde_json_is(json, "kernel_frames")) {
        stack->kernel_frames = sonde_json_integer(json);
        stack->has_kernel_frames = true;
    } else if (sonde_json_is(json, "exact")) {
        parse_exact(json, stack);
    } else if (sonde_json_is(json, "kernel_end") || sonde_json_is(json, "user_end")) {
        sonde_json_string(json);
        stack->parts[which].end =
            sonde_json_is(json, "cut") ? SONDE_WALK_CUT : SONDE_WALK_BAD_POINTER;
    } else if (sonde_json_is(json, "kernel_copy") || sonde_json_is(json, "user_copy")) {
        parse_copy(json, stack, which);
    } else {
        return false;
    }
    return true;
}

/* The list is in the stack's order, and so is each search: `next` carries on from the last. */
static const struct sonde_exact_frame *exact_at(const struct sonde_dump_stack *stack, size_t *next,
                                                size_t place)
{
    while (*next < stack->exact.count && stack->exact.items[*next].place < place)
        ++*next;
    bool is_there = *next < stack->exact.count && stack->exact.items[*next].place == place;
    return is_there ? &stack->exact.items[*next] : NULL;
}

/* The callers are outermost first, so they fill their array from its end. */
static void build_part(struct sonde_dump_stack *stack, unsigned which, size_t first, size_t end,
                       unsigned word_size)
{
    struct sonde_raw_part *part = &stack->parts[which];
    size_t next = 0;
    const struct sonde_exact_frame *exact = exact_at(stack, &next, first);
    part->pc = stack->addresses.items[first];
    part->hint_mask = exact ? exact->hint_mask : 0;
    for (unsigned slot = 0, count = 0; part->hint_mask >> slot; slot++)
        if (part->hint_mask >> slot & 1)
            part->hints[count++] = exact->hints[slot];

    uint64_t *room = stack->callers[which], *top = room + SONDE_MAX_DEPTH, *at = top;
    for (size_t place = first + 1; place < end; place++) {
        exact = which == SONDE_KERNEL_PART ? exact_at(stack, &next, place) : NULL;
        if (at - room < (exact ? 2 + __builtin_popcount(exact->hint_mask) : 1)) {
            part->end = SONDE_WALK_CUT;
            break;
        }
        if (exact)
            *--at = (word_size == 4 ? UINT32_MAX : UINT64_MAX) ^ exact->hint_mask;
        *--at = stack->addresses.items[place];
        for (unsigned slot = 0; exact && slot <= SONDE_HINT_SLOTS; slot++)
            if (exact->hint_mask >> slot & 1)
                *--at = exact->hints[slot];
    }
    part->callers = at;
    part->caller_count = (uint32_t)(top - at);
}

void sonde_finish_stack(struct sonde_json *json, struct sonde_dump_stack *stack, unsigned word_size,
                        struct sonde_record *record)
{
    if (stack->kernel_frames > stack->addresses.count) {
        sonde_json_fail(json, "kernel_frames is more than the stack holds");
        return;
    }
    const size_t bounds[] = {0, stack->kernel_frames, stack->addresses.count};
    for (unsigned which = 0; which < SONDE_PARTS; which++) {
        record->parts[which] = bounds[which] < bounds[which + 1] ? &stack->parts[which] : NULL;
        if (record->parts[which])
            build_part(stack, which, bounds[which], bounds[which + 1], word_size);
    }
}
