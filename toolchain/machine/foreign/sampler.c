/* Stops the guest, reads each CPU's registers and stack, and lets it go on. */
#include "machine/foreign/sampler.h"

#include "machine/system.h"
#include "symbols/cache.h"

enum {
    SLOW_STRETCH_NS = 200000,
    /* A kernel may begin where it was loaded, and only then go to where it was linked for. */
    VOTES_TO_MOVE = 200,
};

static bool set_slow(struct sampler *sampler, const char *command, bool is_slow)
{
    char *line = sonde_format("%s %s", command, is_slow ? "on" : "off");
    bool is_set = gdb_monitor(&sampler->debuggee->gdb, line);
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
    enum gdb_stop stop = gdb_run_for(&sampler->debuggee->gdb, nanoseconds);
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

static void describe(struct sampler *sampler, uint64_t rate_hz, uint64_t stop_time)
{
    const struct binary *kernel = &sampler->binaries->files.items[0];
    chunk_writer_describe(
        &sampler->writer,
        (uint64_t[SONDE_DESCRIPTION_FIELDS]){
            [SONDE_DESCRIBE_FLAGS] = SONDE_IS_SYSTEM_WIDE,
            [SONDE_DESCRIBE_MASK] = SONDE_MASK(SONDE_SAMPLE),
            [SONDE_DESCRIBE_MODE] = SONDE_STREAM,
            [SONDE_DESCRIBE_SAMPLING] = SONDE_SAMPLING_DEBUGGER,
            [SONDE_DESCRIBE_RATE_HZ] = rate_hz,
            [SONDE_DESCRIBE_DEPTH] = SONDE_MAX_DEPTH,
            [SONDE_DESCRIBE_STACK_COPY_SIZE] = MOST_STACK_COPY,
            [SONDE_DESCRIBE_CPUS] = sampler->debuggee->cpu_count,
            [SONDE_DESCRIBE_KERNEL_TEXT] = kernel->slide ? kernel->code_start + kernel->slide : 0,
            [SONDE_DESCRIBE_KERNEL_TEXT_SIZE] =
                kernel->slide ? kernel->code_end - kernel->code_start : 0,
            [SONDE_DESCRIBE_STOP_TIME] = stop_time,
        });
}

/* Maps a file's code under its build ID, and keeps a copy, so that the recording reads alone. */
static void map_binary(struct sampler *sampler, const struct binary *binary, uint64_t pid,
                       unsigned cpu)
{
    const char *path = sonde_object_path(binary->object);
    char identity[SONDE_BUILD_ID_TEXT_SIZE];
    struct sonde_buffer bytes = {0};
    sonde_cache_store(path, NULL);
    sonde_elf_identity(binary->elf, identity);
    gdb_parse_hex(identity, &bytes);
    size_t id_size = bytes.count;
    sonde_buffer_append(&bytes, path, strlen(path));
    for (size_t i = 0; i < binary->elf->segment_count; i++) {
        const struct sonde_elf_segment *code = &binary->elf->segments[i];
        if (code->type == SONDE_SEGMENT_LOAD && code->flags & SONDE_SEGMENT_IS_CODE)
            chunk_writer_add(
                &sampler->writer,
                &(struct host_record){.type = SONDE_MMAP,
                                      .cpu = cpu,
                                      .time = sampler->run_ns,
                                      .pid = pid,
                                      .tid = pid,
                                      HOST_FIELDS(SONDE_EXECUTABLE | (pid ? 0 : SONDE_IN_KERNEL),
                                                  code->address + binary->slide, code->memory_size,
                                                  code->offset, id_size),
                                      .bytes = bytes.items,
                                      .size = bytes.count});
    }
    sonde_buffer_free(&bytes);
}

/* A debugger cannot tell processes apart, so each program stands for all that run it. */
static uint64_t process_for(struct sampler *sampler, const struct binary *program, unsigned cpu)
{
    uint64_t pid = binaries_pid_of(sampler->binaries, program);
    bool *is_announced = SONDE_AT(sampler->is_announced, pid);
    const char *name = program ? sonde_object_path(program->object) : "";
    if (*is_announced)
        return pid;
    *is_announced = true;
    chunk_writer_add(&sampler->writer, &(struct host_record){.type = SONDE_PROCESS_CREATE,
                                                             .cpu = cpu,
                                                             .time = sampler->run_ns,
                                                             .pid = pid,
                                                             .tid = pid,
                                                             HOST_FIELDS(SONDE_RESTATED),
                                                             HOST_TEXT(name)});
    if (program && program->elf)
        map_binary(sampler, program, pid, cpu);
    return pid;
}

static void begin_recording(struct sampler *sampler)
{
    const struct sonde_cpu *kind = sampler->backtrace.kind;
    sampler->writer = (struct chunk_writer){.capture = sampler->capture,
                                            .header = {.word_size = kind->word_size,
                                                       .elf_machine = kind->machine,
                                                       .ticks_per_second = NS_PER_SECOND}};
    describe(sampler, sampler->rate_hz, 0);
    find_slowing_command(sampler);
}

static bool read_registers(struct sampler *sampler, unsigned cpu, struct sonde_error *error)
{
    struct backtrace *backtrace = &sampler->backtrace;
    return debuggee_read_registers(sampler->debuggee, backtrace->kind, cpu, &backtrace->registers,
                                   error);
}

static void vote_on_slide(struct sampler *sampler, uint64_t pc)
{
    uint64_t slide;
    if (!binaries_find_kernel(sampler->binaries, sampler->debuggee, pc, &slide))
        return;
    sampler->slide_votes = slide == sampler->likely_slide ? sampler->slide_votes + 1 : 1;
    sampler->likely_slide = slide;
    if (sampler->slide_votes == VOTES_TO_MOVE)
        sampler->binaries->files.items[0].slide = slide;
}

/* Firmware and boot loaders are not what was asked about. */
static bool watch_for_kernel(struct sampler *sampler, struct sonde_error *error)
{
    struct backtrace *backtrace = &sampler->backtrace;
    const struct binary *kernel = &sampler->binaries->files.items[0];
    backtrace->binaries = sampler->binaries;
    backtrace->debuggee = sampler->debuggee;
    backtrace->kind = kernel->elf ? kernel->elf->cpu : debuggee_cpu(sampler->debuggee);
    if (!backtrace->kind)
        return sonde_fail(error, "%s is not for x86, RISC-V or Arm",
                          sonde_object_path(kernel->object));
    for (unsigned cpu = 0; cpu < sampler->debuggee->cpu_count; cpu++) {
        if (!read_registers(sampler, cpu, error))
            return false;
        uint64_t pc = backtrace->registers.pc;
        if (binary_holds(kernel, pc) || debuggee_is_in_user_mode(sampler->debuggee))
            sampler->has_entered_kernel = true;
        else
            vote_on_slide(sampler, pc);
    }
    if (sampler->has_entered_kernel)
        begin_recording(sampler);
    return true;
}

static void add_sample(struct sampler *sampler, unsigned cpu)
{
    struct backtrace *backtrace = &sampler->backtrace;
    struct host_record sample = {
        .type = SONDE_SAMPLE, .cpu = cpu, .time = sampler->run_ns, .tid = cpu};
    const struct binary *module = binaries_in_kernel(sampler->binaries, backtrace->registers.pc);
    backtrace->is_user = debuggee_is_in_user_mode(sampler->debuggee);
    if (!backtrace->is_user)
        debuggee_read_special_registers(sampler->debuggee, backtrace->kind, &backtrace->registers);
    backtrace->can_run = !sampler->has_ended;
    backtrace_take(backtrace);
    if (backtrace->is_user) {
        sample.pid = sample.tid = process_for(sampler, backtrace->program, cpu);
        sample.user.copy = &backtrace->snapshot;
    } else {
        sample.kernel.copy = &backtrace->snapshot;
    }
    if (!backtrace->is_user && module && module != sampler->binaries->files.items && module->elf) {
        bool *is_announced =
            SONDE_AT(sampler->is_announced, binaries_pid_of(sampler->binaries, module));
        if (!*is_announced)
            map_binary(sampler, module, 0, cpu);
        *is_announced = true;
    }
    chunk_writer_add(&sampler->writer, &sample);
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
        return watch_for_kernel(sampler, error) || sampler->debuggee->gdb.is_lost;
    for (unsigned cpu = 0; cpu < sampler->debuggee->cpu_count; cpu++) {
        if (!read_registers(sampler, cpu, error))
            return sampler->has_ended = sampler->debuggee->gdb.is_lost;
        add_sample(sampler, cpu);
    }
    sampler->rounds++;
    return true;
}

uint64_t sampler_count(const struct sampler *sampler)
{
    return sampler->rounds * sampler->debuggee->cpu_count;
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
    chunk_writer_close(&sampler->writer);
    free(sampler->is_announced.items);
    sonde_buffer_free(&sampler->backtrace.stack);
}
