/* Writes a run's ending as marks, in a lane that no kernel uses. */
#include "machine/ending.h"

#include "machine/chunk_writer.h"

void last_stacks_free(struct last_stacks *stacks)
{
    for (size_t i = 0; i < stacks->count; i++) {
        free(stacks->items[i].note);
        free(stacks->items[i].frames.items);
    }
    free(stacks->items);
    *stacks = (struct last_stacks){0};
}

static void write_stack(struct chunk_writer *writer, uint64_t time, const struct last_stack *stack)
{
    unsigned flags =
        (stack->is_cut ? SONDE_WALK_CUT : 0) | (stack->is_broken ? SONDE_WALK_BAD_POINTER : 0);
    const char *note = stack->note ? stack->note : "";
    struct host_record record = {.type = SONDE_RECORD_LAST_STACK,
                                 .time = time,
                                 .pid = stack->pid,
                                 .tid = stack->tid,
                                 HOST_FIELDS(stack->role, stack->cpu, flags),
                                 HOST_TEXT(note)};
    chunk_writer_add(writer, &record);
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct last_frame *frame = &stack->frames.items[i];
        flags = (frame->is_return ? SONDE_IS_RETURN : 0) | (frame->is_kernel ? SONDE_IN_KERNEL : 0);
        chunk_writer_add(writer, &(struct host_record){.type = SONDE_RECORD_LAST_FRAME,
                                                       .time = time,
                                                       .pid = stack->pid,
                                                       .tid = stack->tid,
                                                       HOST_FIELDS(frame->address, flags)});
    }
}

void ending_write(struct capture *capture, const struct outcome *outcome,
                  const struct last_stacks *stacks)
{
    struct chunk_writer writer = {.capture = capture, .header = capture->last_header};
    uint64_t time = capture->last_time;
    if (capture->chunk_count == 0) {
        writer.header =
            (struct sonde_chunk_header){.word_size = sizeof(uint64_t), .ticks_per_second = 1};
        chunk_writer_describe(&writer, (uint64_t[SONDE_DESCRIPTION_FIELDS]){0});
    }
    writer.header.lane = SONDE_LANE_ENDING;
    chunk_writer_add(&writer, &(struct host_record){.type = SONDE_RECORD_ENDING,
                                                    .time = time,
                                                    HOST_FIELDS(outcome->ending, outcome->status),
                                                    HOST_TEXT(outcome->cause)});
    for (size_t i = 0; stacks && i < stacks->count; i++)
        write_stack(&writer, time, &stacks->items[i]);
    chunk_writer_close(&writer);
}
