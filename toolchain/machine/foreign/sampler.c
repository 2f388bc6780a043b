/* Stops the guest, reads each CPU's registers and stack, and lets it go on. */
#include "machine/foreign/sampler.h"

#include "machine/system.h"
#include "symbols/finder.h"
#include "unwind/unwind.h"

enum {
    MOST_CPUS = 512,
    LONGEST_THREAD_NAME = 40,
    SLOW_STRETCH_NS = 200000,
    FIRST_STACK_COPY = 128,
    STACK_COPY_GROWTH = 4,
    MOST_STACK_COPY = 32768,
    /* Copies this much larger that show no further frame are not worth the time. */
    FRUITLESS_STACK_COPY = 2048,
};

static bool list_threads(struct sampler *sampler, struct sonde_error *error)
{
    const char *reply = gdb_ask(&sampler->gdb, error, "qfThreadInfo");
    for (; reply && reply[0] == 'm'; reply = gdb_ask(&sampler->gdb, error, "qsThreadInfo")) {
        do {
            size_t length = strspn(++reply, "0123456789abcdefABCDEFp.");
            if (length == 0 || length > LONGEST_THREAD_NAME || sampler->threads.count == MOST_CPUS)
                return sonde_fail(error, "its list of CPUs makes no sense");
            SONDE_APPEND(sampler->threads, sonde_duplicate(reply, length));
            reply += length;
        } while (*reply == ',');
    }
    return reply;
}

bool sampler_open(struct sampler *sampler, int socket, struct capture *capture,
                  struct sonde_error *error)
{
    const struct sonde_elf *elf = &sampler->kernel;
    sampler->gdb.socket = socket;
    sampler->finder = sonde_finder_new();
    if (!sonde_finder_add_file(sampler->finder, sampler->kernel_path, error) ||
        !sonde_elf_open(&sampler->kernel, sampler->kernel_path, error))
        return false;
    if (!elf->cpu)
        return sonde_fail(error, "%s is not for x86, RISC-V or Arm", sampler->kernel_path);
    if (!list_threads(sampler, error))
        return sonde_fail_within(error, "the gdb stub");
    sampler->cpu_count = SONDE_MAX(sampler->threads.count, 1);
    sampler->writer = (struct chunk_writer){.capture = capture,
                                            .header = {.word_size = elf->word_size,
                                                       .elf_machine = elf->machine,
                                                       .ticks_per_second = NS_PER_SECOND}};
    return true;
}

static bool set_slow(struct sampler *sampler, const char *command, bool is_slow)
{
    char *line = sonde_format("%s %s", command, is_slow ? "on" : "off");
    bool is_set = gdb_monitor(&sampler->gdb, line);
    free(line);
    return is_set;
}

/* Newer QEMUs have the first name. Other stubs have neither. */
static void find_slowing_command(struct sampler *sampler)
{
    static const char *const commands[] = {"one-insn-per-tb", "singlestep"};
    for (size_t i = 0; i < SONDE_COUNT(commands) && !sampler->slowing_command; i++)
        if (set_slow(sampler, commands[i], false))
            sampler->slowing_command = commands[i];
}

static enum gdb_stop run_for(struct sampler *sampler, uint64_t nanoseconds)
{
    uint64_t start = host_time_ns();
    enum gdb_stop stop = gdb_run_for(&sampler->gdb, nanoseconds);
    if (sampler->has_entered_kernel && stop != GDB_GONE)
        sampler->run_ns += host_time_ns() - start;
    return stop;
}

/* QEMU stops only between translated blocks, which favours branches over straight code. So for the
 * last stretch each instruction is a block of its own: slow, but all get nearly the same chance. */
static enum gdb_stop run_to_sample(struct sampler *sampler, uint64_t interval)
{
    if (!sampler->slowing_command)
        return run_for(sampler, interval);
    uint64_t last_stretch = SONDE_MIN(interval / 2, SLOW_STRETCH_NS);
    enum gdb_stop stop = run_for(sampler, interval - last_stretch);
    if (stop != GDB_INTERRUPTED)
        return stop;
    set_slow(sampler, sampler->slowing_command, true);
    stop = run_for(sampler, last_stretch);
    set_slow(sampler, sampler->slowing_command, false);
    return stop;
}

static bool read_registers(struct sampler *sampler, unsigned cpu, struct registers *registers,
                           struct sonde_error *error)
{
    struct sonde_buffer *block = &sampler->block;
    const char *reply = "";
    if (sampler->threads.count > 1)
        reply = gdb_ask(&sampler->gdb, error, "Hg%s", sampler->threads.items[cpu]);
    if (!reply || !(reply = gdb_ask(&sampler->gdb, error, "g")))
        return sonde_fail_within(error, "the gdb stub");
    const char *name = sonde_elf_cpu_name(&sampler->kernel);
    block->count = 0;
    return (gdb_parse_hex(reply, block) &&
            registers_decode(sampler->kernel.cpu, sonde_bytes_of(block->items, block->count),
                             registers)) ||
           sonde_fail(error, "%s is for %s, and the guest's CPU is another", sampler->kernel_path,
                      name);
}

static bool locate(void *finder, uint64_t address, struct sonde_place *place)
{
    return sonde_finder_place_kernel(finder, NULL, address, place);
}

/* How many frames the stack copy shows, and whether they are all. */
static size_t count_frames(struct sampler *sampler, const struct registers *registers,
                           bool *is_whole)
{
    static struct sonde_unwound_frame frames[SONDE_MAX_DEPTH];
    struct sonde_unwound unwound = {.frames = frames, .capacity = SONDE_COUNT(frames)};
    struct sonde_address_space space = {locate, sampler->finder};
    struct sonde_snapshot snapshot = {
        .pc = registers->pc,
        .registers = registers->values,
        .valid_registers = (UINT64_C(1) << registers->count) - 1,
        .stack = sampler->stack.items,
        .stack_size = sampler->stack.count,
    };
    sonde_unwind_snapshot(&snapshot, &space, &unwound);
    *is_whole = !unwound.is_broken && !unwound.is_cut;
    return unwound.count;
}

/* Nothing says where a stack ends, so the copy grows for as long as that shows more frames.
 * Returns true if it still did at the limit. */
static bool copy_stack(struct sampler *sampler, const struct registers *registers)
{
    struct sonde_buffer *stack = &sampler->stack;
    size_t useful_size = 0, most_frames = 0;
    bool is_whole = false;
    stack->count = 0;
    for (size_t size = FIRST_STACK_COPY; size <= MOST_STACK_COPY; size *= STACK_COPY_GROWTH) {
        gdb_read_memory(&sampler->gdb, registers->stack_pointer + stack->count, size - stack->count,
                        stack);
        size_t frames = count_frames(sampler, registers, &is_whole);
        bool is_useful = frames > most_frames || is_whole;
        if (is_useful) {
            most_frames = frames;
            useful_size = stack->count;
        }
        if (is_whole || stack->count < size || (!is_useful && size > FRUITLESS_STACK_COPY))
            break;
    }
    stack->count = useful_size;
    return !is_whole && useful_size == MOST_STACK_COPY;
}

static bool has_code_at(const struct sonde_elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        if (segment->type == SONDE_SEGMENT_LOAD && (segment->flags & SONDE_SEGMENT_IS_CODE) &&
            address - segment->address < segment->memory_size)
            return true;
    }
    return false;
}

static void describe(struct sampler *sampler, uint64_t rate_hz, uint64_t stop_time)
{
    chunk_writer_describe(&sampler->writer, (uint64_t[SONDE_DESCRIPTION_FIELDS]){
                                                [SONDE_DESCRIBE_FLAGS] = SONDE_IS_SYSTEM_WIDE,
                                                [SONDE_DESCRIBE_MASK] = SONDE_MASK(SONDE_SAMPLE),
                                                [SONDE_DESCRIBE_MODE] = SONDE_STREAM,
                                                [SONDE_DESCRIBE_SAMPLING] = SONDE_SAMPLING_DEBUGGER,
                                                [SONDE_DESCRIBE_RATE_HZ] = rate_hz,
                                                [SONDE_DESCRIBE_DEPTH] = SONDE_MAX_DEPTH,
                                                [SONDE_DESCRIBE_STACK_COPY_SIZE] = MOST_STACK_COPY,
                                                [SONDE_DESCRIBE_CPUS] = sampler->cpu_count,
                                                [SONDE_DESCRIBE_STOP_TIME] = stop_time,
                                            });
}

/* Firmware and boot loaders are not what was asked about. */
static bool watch_for_kernel(struct sampler *sampler, struct sonde_error *error)
{
    for (unsigned cpu = 0; cpu < sampler->cpu_count; cpu++) {
        struct registers registers = {0};
        if (!read_registers(sampler, cpu, &registers, error))
            return false;
        sampler->has_entered_kernel |= has_code_at(&sampler->kernel, registers.pc);
    }
    if (sampler->has_entered_kernel) {
        describe(sampler, sampler->rate_hz, 0);
        find_slowing_command(sampler);
    }
    return true;
}

static bool sample_all_cpus(struct sampler *sampler, struct sonde_error *error)
{
    for (unsigned cpu = 0; cpu < sampler->cpu_count; cpu++) {
        struct registers registers = {0};
        if (!read_registers(sampler, cpu, &registers, error))
            return false;
        bool goes_on = copy_stack(sampler, &registers);
        struct sonde_snapshot copy = {
            registers.pc,         registers.values,     (UINT64_C(1) << registers.count) - 1,
            sampler->stack.items, sampler->stack.count, goes_on};
        chunk_writer_add(&sampler->writer, &(struct host_record){.type = SONDE_SAMPLE,
                                                                 .cpu = cpu,
                                                                 .time = sampler->run_ns,
                                                                 .tid = cpu,
                                                                 .kernel.copy = &copy});
    }
    sampler->rounds++;
    return true;
}

bool sampler_step(struct sampler *sampler, struct sonde_error *error)
{
    /* From half a period to one and a half, so that periodic work cannot lock step. */
    uint64_t period = NS_PER_SECOND / sampler->rate_hz;
    uint64_t interval =
        period / 2 + sonde_hash_number(sonde_hash_number(++sampler->stop_count)) % period;
    enum gdb_stop stop = run_to_sample(sampler, interval);
    sampler->has_ended = stop != GDB_INTERRUPTED;
    if (stop == GDB_GONE)
        return true;
    if (!sampler->has_entered_kernel)
        return watch_for_kernel(sampler, error);
    return sample_all_cpus(sampler, error);
}

void sampler_close(struct sampler *sampler)
{
    chunk_writer_flush(&sampler->writer);
    /* Stops take longer than was asked for, so the rate that was reached is the one to state. */
    if (sampler->rounds > 0)
        describe(
            sampler,
            SONDE_MAX(1, (sampler->rounds * NS_PER_SECOND + sampler->run_ns / 2) / sampler->run_ns),
            sampler->run_ns);
    /* Connecting has stopped the guest, so it is let go even if sampling never began. */
    gdb_ask(&sampler->gdb, NULL, "D");
    gdb_close(&sampler->gdb);
    sonde_finder_free(sampler->finder);
    sonde_elf_close(&sampler->kernel);
    chunk_writer_close(&sampler->writer);
    for (size_t i = 0; i < sampler->threads.count; i++)
        free(sampler->threads.items[i]);
    free(sampler->threads.items);
    sonde_buffer_free(&sampler->block);
    sonde_buffer_free(&sampler->stack);
}
