/* Steps a bare-metal program through QEMU's gdb stub, and keeps a shadow stack. At each instruction
 * it records the stack both ways, as a kernel would, and compares the unwinder's answers with it.
 *
 * usage: stepper PROGRAM.elf QEMU ARGUMENT...
 * For each function that main calls, it prints the name and the steps taken, and then how many
 * stacks were broken and how many wrong: first for walks, then for copies. */
#include "base/text.h"
#include "symbols/elf.h"
#include "symbols/finder.h"
#include "unwind/unwind.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 32,
    STACK_SIZE = 1024,
    HINT_SLOTS = 6,
    LONGEST_CALL = 8,
    MAX_STEPS = 100000
};

struct tally {
    unsigned broken, wrong;
};

static pid_t qemu;
static FILE *to_stub, *from_stub;
static struct sonde_object *program;
static const struct sonde_cpu *cpu;
static uint64_t registers[SONDE_REGISTER_COUNT], pc, stack_top;
static uint8_t stack[STACK_SIZE];
static size_t stack_size;
static uint64_t shadow[MAX_DEPTH];
static size_t depth;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "stepper: %s\n", what);
    if (qemu > 0)
        kill(qemu, SIGKILL);
    _exit(1);
}

static pid_t start_qemu(char **arguments)
{
    int down[2], up[2];
    require(pipe(down) == 0 && pipe(up) == 0, "no pipes");
    pid_t child = fork();
    if (child == 0) {
        dup2(down[0], STDIN_FILENO);
        dup2(up[1], STDOUT_FILENO);
        execvp(arguments[0], arguments);
        require(false, "cannot run QEMU");
    }
    close(down[0]);
    close(up[1]);
    to_stub = fdopen(down[1], "w");
    from_stub = fdopen(up[0], "r");
    return child;
}

/* Frees the request. A reply in hex becomes bytes. */
static void ask(char *request, uint8_t *reply, size_t size)
{
    unsigned sum = 0;
    for (const char *next = request; *next; next++)
        sum += (unsigned char)*next;
    fprintf(to_stub, "+$%s#%02x", request, sum & 0xff);
    fflush(to_stub);
    free(request);
    char text[4096];
    require(fscanf(from_stub, "%*[^$]$%4095[^#]", text) == 1, "QEMU does not answer");
    require(strlen(text) >= 2 * size, text);
    for (size_t i = 0; i < size; i++)
        reply[i] = sonde_hex_digit(text[2 * i]) * 16 + sonde_hex_digit(text[2 * i + 1]);
}

/* The stub lists registers in DWARF's order, but for x86-64's first eight; the pc follows. */
static unsigned register_count(void)
{
    if (!cpu->has_link_register)
        return cpu->return_register;
    return cpu == &sonde_cpu_arm ? 15 : 32;
}

static void read_machine(void)
{
    static const uint8_t x86_64_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7};
    uint8_t bytes[sizeof registers];
    ask(sonde_format("g"), bytes, (register_count() + 1) * cpu->word_size);
    struct sonde_bytes values = sonde_bytes_of(bytes, sizeof bytes);
    for (unsigned i = 0; i < register_count(); i++) {
        bool is_renumbered = cpu == &sonde_cpu_x86_64 && i < sizeof x86_64_numbers;
        registers[is_renumbered ? x86_64_numbers[i] : i] =
            sonde_bytes_integer(&values, cpu->word_size);
    }
    pc = sonde_bytes_integer(&values, cpu->word_size);
    stack_size = stack_top - registers[cpu->stack_pointer];
    require(stack_size <= sizeof stack, "the stack is too deep");
    if (stack_size)
        ask(sonde_format("m%" PRIx64 ",%zx", registers[cpu->stack_pointer], stack_size), stack,
            stack_size);
}

static bool load(uint64_t address, uint64_t *value)
{
    struct sonde_bytes bytes = sonde_bytes_of(stack, stack_size);
    sonde_bytes_take(&bytes, address - registers[cpu->stack_pointer]);
    *value = sonde_bytes_integer(&bytes, cpu->word_size);
    return !bytes.failed;
}

static bool locate(void *context, uint64_t address, struct sonde_place *place)
{
    return sonde_finder_place_unmapped(context, NULL, address, place);
}

static size_t take_hints(struct sonde_caller_hint *hints)
{
    size_t count = 0;
    if (cpu->has_link_register) {
        hints[0] = (struct sonde_caller_hint){registers[cpu->return_register], 0};
        return 1;
    }
    for (unsigned slot = 0; slot < HINT_SLOTS; slot++) {
        hints[count].slot = slot;
        count += load(registers[cpu->stack_pointer] + slot * cpu->word_size, &hints[count].value);
    }
    return count;
}

static void unwind_by_walk(const struct sonde_address_space *space, struct sonde_unwound *result)
{
    struct sonde_caller_hint hints[HINT_SLOTS];
    uint64_t returns[MAX_DEPTH], frame = registers[cpu->frame_pointer], next, address, ignored;
    struct sonde_walk walk = {
        .pc = pc, .hints = hints, .hint_count = take_hints(hints), .returns = returns};
    for (int i = 0; frame && i < MAX_DEPTH; i++) {
        uint64_t record = frame + cpu->frame_record * cpu->word_size;
        if (!load(record + cpu->word_size, &address))
            break;
        if (cpu->has_leaf_records && i == 0 && load(address - cpu->word_size, &ignored)) {
            frame = address; /* a leaf saved only the frame pointer */
            continue;
        }
        if (!load(record, &next))
            break;
        returns[walk.return_count++] = address;
        frame = next;
    }
    walk.end = frame ? SONDE_WALK_AT_BAD_POINTER : SONDE_WALK_AT_ROOT;
    sonde_unwind_walk(&walk, space, result);
}

static void unwind_by_copy(const struct sonde_address_space *space, struct sonde_unwound *result)
{
    struct sonde_snapshot snapshot = {
        .pc = pc,
        .registers = registers,
        .valid_registers = ((uint64_t)1 << register_count()) - 1,
        .stack = stack,
        .stack_size = stack_size,
    };
    sonde_unwind_snapshot(&snapshot, space, result);
}

/* A broken stack may be short, but each frame that it has must still be true. */
static void judge(const struct sonde_unwound *result, struct tally *tally, const char *method)
{
    bool is_true = result->is_broken || result->count > depth;
    for (size_t i = 1; i < result->count && i <= depth; i++)
        is_true &= result->frames[i].address == shadow[depth - i];
    tally->wrong += !is_true;
    tally->broken += is_true && result->is_broken;
    if (!is_true)
        fprintf(stderr, "wrong %s at %" PRIx64 " in %s\n", method, pc,
                sonde_object_symbol(program, pc)->raw_name);
}

/* A step was a call if it reached a function's start and left the way back. */
static void step(void)
{
    uint64_t before = pc, back = 0;
    ask(sonde_format("s"), NULL, 0);
    read_machine();
    if (cpu->has_link_register)
        back = sonde_cpu_code_address(cpu, registers[cpu->return_register]);
    else
        load(registers[cpu->stack_pointer], &back);
    const struct sonde_symbol *function = sonde_object_symbol(program, pc);
    require(function && depth < MAX_DEPTH, "the program has lost its way");
    if (function->address == pc && back > before && back - before <= LONGEST_CALL)
        shadow[depth++] = back;
    else if (depth && pc == shadow[depth - 1])
        depth--;
}

static void check_one_call(const struct sonde_address_space *space)
{
    const char *name = sonde_object_symbol(program, pc)->raw_name;
    struct sonde_unwound_frame frames[MAX_DEPTH];
    struct sonde_unwound result = {.frames = frames, .capacity = MAX_DEPTH};
    struct tally walks = {0}, copies = {0};
    unsigned steps = 0;
    for (; depth; steps++, step()) {
        require(steps < MAX_STEPS, "the program does not end");
        unwind_by_walk(space, &result);
        judge(&result, &walks, "walk");
        unwind_by_copy(space, &result);
        judge(&result, &copies, "copy");
    }
    printf("%s %u %u %u %u %u\n", name, steps, walks.broken, walks.wrong, copies.broken,
           copies.wrong);
}

static uint64_t address_of(const struct sonde_elf *elf, const char *name)
{
    struct sonde_elf_symbol symbol;
    require(sonde_elf_find_symbol(elf, name, &symbol), name);
    return symbol.address;
}

int main(int argc, char **argv)
{
    struct sonde_finder *finder = sonde_finder_new();
    struct sonde_address_space space = {.locate = locate, .context = finder};
    require(argc > 2 && sonde_finder_add_file(finder, argv[1], NULL), "cannot read the program");
    program = sonde_finder_object(finder, argv[1], NULL, NULL);
    const struct sonde_elf *elf = sonde_object_elf(program);
    cpu = elf->cpu;
    stack_top = address_of(elf, "stack_top");
    uint64_t start = address_of(elf, "main"), end = address_of(elf, "finish");

    qemu = start_qemu(argv + 2);
    ask(sonde_format("Z1,%" PRIx64 ",2", start), NULL, 0);
    ask(sonde_format("c"), NULL, 0);
    ask(sonde_format("z1,%" PRIx64 ",2", start), NULL, 0);
    for (read_machine(); pc != end;) {
        if (depth)
            check_one_call(&space);
        else
            step();
    }
    kill(qemu, SIGKILL);
    waitpid(qemu, NULL, 0);
    sonde_finder_free(finder);
    return 0;
}
