/* QEMU's plugin interface. This file is built once for each INTERFACE: the oldest version of a
 * series that later QEMUs still accept. QEMU installs no header, so the functions are declared
 * here. */
#include "plugin/plugin.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    COPIES_BYTES_FROM = 3,
    NO_REGISTERS = 0,
    READS_AND_WRITES = 3,
    ADD = 0,
    LONGEST_CODE = 512
};

struct qemu_info {
    const char *target;
    int oldest_interface, interface;
    bool is_system;
    int cpus, most_cpus;
};

struct qemu_block;
struct qemu_instruction;
typedef void execution_callback(unsigned cpu, void *data);
typedef void access_callback(unsigned cpu, uint32_t kind, uint64_t address, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_instruction *instruction);
const uint8_t *qemu_plugin_insn_haddr(const struct qemu_instruction *instruction);
/* Older versions take one argument and return the bytes. Newer ones copy them. */
const void *qemu_plugin_insn_data(const struct qemu_instruction *instruction, void *to,
                                  size_t size);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_instruction *instruction,
                                            execution_callback *callback, int registers,
                                            void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_instruction *instruction,
                                      access_callback *callback, int registers, int directions,
                                      void *data);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_block *block, execution_callback *callback,
                                          int registers, void *data);
/* The callbacks of these two use none of the arguments, which differ between versions. */
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(void), void *data);
void qemu_plugin_register_flush_cb(uint64_t id, void (*callback)(void), void *data);

EXPORTED int qemu_plugin_version = INTERFACE;
EXPORTED int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int count,
                                 char **arguments);

struct trace *trace;
const struct decoder *decoder;
static uint64_t own_progress;
uint64_t *progress = &own_progress;
static execution_callback *block_callback = on_block;

#if INTERFACE == 1

void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_instruction *instruction, int operation,
                                                void *word, uint64_t amount);

static void count_progress(struct qemu_instruction *instruction, uintptr_t amount)
{
    qemu_plugin_register_vcpu_insn_exec_inline(instruction, ADD, progress, amount);
}

#else

struct qemu_counter {
    struct qemu_scoreboard *scoreboard;
    size_t offset;
};

struct qemu_scoreboard *qemu_plugin_scoreboard_new(size_t size);
void *qemu_plugin_scoreboard_find(struct qemu_scoreboard *scoreboard, unsigned cpu);
void qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(struct qemu_instruction *instruction,
                                                         int operation, struct qemu_counter counter,
                                                         uint64_t amount);

static struct qemu_counter counter; /* without a scoreboard if there are several CPUs */

static void on_progress(unsigned cpu, void *amount)
{
    (void)cpu;
    own_progress += (uintptr_t)amount;
}

/* When several CPUs take turns, QEMU 10.0 and 11.1 miscount in the scoreboard for all but the
 * first. */
static void count_progress(struct qemu_instruction *instruction, uintptr_t amount)
{
    if (!counter.scoreboard) {
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_progress, NO_REGISTERS,
                                               (void *)amount);
        return;
    }
    if (progress == &own_progress)
        progress = qemu_plugin_scoreboard_find(counter.scoreboard, 0);
    qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(instruction, ADD, counter, amount);
}

#endif

static void read_instruction(const struct qemu_instruction *from, struct instruction *instruction)
{
    *instruction = (struct instruction){
        .address = qemu_plugin_insn_vaddr(from),
        .size = SONDE_MIN(qemu_plugin_insn_size(from), sizeof instruction->bytes)};
    const void *bytes = qemu_plugin_insn_data(from, instruction->bytes, instruction->size);
    if (trace->interface < COPIES_BYTES_FROM)
        memcpy(instruction->bytes, bytes, instruction->size);
}

/* Guest RAM is whole pages of QEMU's own memory, so the page around an instruction can be read. */
static struct window window_around(const struct qemu_instruction *first, const struct code *code)
{
    static uint8_t copy[LONGEST_CODE * sizeof code->instructions->bytes];
    const uint8_t *bytes = qemu_plugin_insn_haddr(first);
    uint64_t address = code->instructions->address;
    size_t offset = (uintptr_t)bytes % PAGE_SIZE, size = 0;
    if (bytes) {
        size_t before = SONDE_MIN(offset, address);
        return (struct window){bytes - before, address - before, PAGE_SIZE - offset + before};
    }
    for (size_t i = 0; i < code->count; size += code->instructions[i++].size)
        memcpy(copy + size, code->instructions[i].bytes, code->instructions[i].size);
    return (struct window){copy, address, size};
}

static void watch_access(struct qemu_instruction *watched, const struct instruction *instruction,
                         bool is_repeated)
{
    /* QEMU 7.2 confuses reads with writes when it is asked for only one of them. */
    void *meaning = (void *)(uintptr_t)(instruction->access | instruction->offset << 8);
    access_callback *callback = is_repeated                                ? on_repeated_access
                                : instruction->access & ACCESS_LAST_COUNTS ? on_single_access
                                                                           : on_access;
    if (is_repeated || instruction->access)
        qemu_plugin_register_vcpu_mem_cb(watched, callback, NO_REGISTERS, READS_AND_WRITES,
                                         meaning);
}

static void translate(struct qemu_block *translated)
{
    static struct instruction instructions[LONGEST_CODE];
    struct code code = {.instructions = instructions,
                        .count = SONDE_MIN(qemu_plugin_tb_n_insns(translated), LONGEST_CODE)};
    if (!code.count)
        return;
    for (size_t i = 0; i < code.count; i++)
        read_instruction(qemu_plugin_tb_get_insn(translated, i), &instructions[i]);
    struct window window = window_around(qemu_plugin_tb_get_insn(translated, 0), &code);
    struct placement placement = prepare_code(&code, &window);

    /* An instruction that reaches a device is given up and run again alone, and that second run
     * is shown to memory callbacks only. */
    unsigned cpu;
    const struct exit *last = last_exit(&cpu);
    bool is_repeated = code.count == 1 && instructions->flow == FLOW_NEXT && last &&
                       last->address == instructions->address;
    for (size_t i = 0, next_block = 0; i < code.count; i++) {
        struct qemu_instruction *instruction = qemu_plugin_tb_get_insn(translated, i);
        if (i == next_block) {
            struct block *block = make_block(&code, i, placement);
            next_block += block->length;
            if (i)
                qemu_plugin_register_vcpu_insn_exec_cb(instruction, block_callback, NO_REGISTERS,
                                                       block);
            else
                qemu_plugin_register_vcpu_tb_exec_cb(translated, block_callback, NO_REGISTERS,
                                                     block);
        } else if (!instructions[i - 1].cannot_fault) {
            count_progress(instruction, sure_to_begin(&instructions[i], next_block - i));
        }
        watch_access(instruction, &instructions[i], is_repeated);
    }
}

#if INTERFACE < 7
static void on_translation(uint64_t id, struct qemu_block *block)
{
    (void)id;
    translate(block);
}
#else
static void on_translation(struct qemu_block *block, void *data)
{
    (void)data;
    translate(block);
}
#endif

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, __typeof__(on_translation) *callback,
                                           void *data);

/* QEMU aborts when a Cortex-M locks up. */
static void on_abort(int number)
{
    (void)number;
    on_end(); /* NOLINT(bugprone-signal-handler): abort() is called between blocks */
}

/* sonde tells from the shared memory how far this got, and words the refusal. */
int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int count, char **arguments)
{
    static const struct {
        const char *cpu_name;
        const struct decoder *decoder;
    } decoders[] = {{"x86_64", &x86_decoder},      {"i386", &x86_decoder},
                    {"riscv64", &riscv64_decoder}, {"riscv32", &riscv32_decoder},
                    {"aarch64", &aarch64_decoder}, {"arm", &arm_decoder}};
    if (count != 1 || strncmp(arguments[0], "fd=", 3) != 0)
        return 1;
    int descriptor = (int)strtol(arguments[0] + 3, NULL, 10);
    trace = mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (trace == MAP_FAILED)
        return 1;
    close(descriptor);
    trace->interface = info->interface;
    for (size_t i = 0; i < SONDE_COUNT(decoders); i++)
        if (strcmp(decoders[i].cpu_name, trace->cpu_name) == 0)
            decoder = decoders[i].decoder;
    if (!decoder || info->interface > TRACE_NEWEST_INTERFACE || info->most_cpus > TRACE_MAX_CPUS)
        return 1;

#if INTERFACE > 1
    if (info->most_cpus > 1)
        block_callback = on_shared_block;
    else
        counter.scoreboard = qemu_plugin_scoreboard_new(sizeof(uint64_t));
    expect_cpus((unsigned)info->most_cpus);
#endif
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL);
    qemu_plugin_register_flush_cb(id, on_flush, NULL);
    qemu_plugin_register_atexit_cb(id, on_end, NULL);
    signal(SIGABRT, on_abort);
    trace->is_installed = true;
    return 0;
}
