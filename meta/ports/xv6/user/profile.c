/* Records a command, a running process or all of xv6, and prints the recording for `sonde`. */
#include "kernel/types.h"

#include "kernel/sonde.h"
#include "user/user.h"

enum { CALL_WRITE_LOG = 1999, MOST_WORDS = 16 };

static const struct {
    const char *name;
    uint32_t mask;
} types[] = {
    {"sample", SONDE_MASK(SONDE_SAMPLE)},
    {"syscall", SONDE_MASK(SONDE_SYSCALL)},
    {"context_switch", SONDE_MASK(SONDE_CONTEXT_SWITCH)},
    {"kmalloc", SONDE_MASK(SONDE_KMALLOC) | SONDE_MASK(SONDE_KFREE)},
    {"kfree", SONDE_MASK(SONDE_KFREE)},
    {"interrupt", SONDE_MASK(SONDE_INTERRUPT)},
    {"wakeup", SONDE_MASK(SONDE_WAKEUP) | SONDE_MASK(SONDE_CONTEXT_SWITCH)},
    {"lock", SONDE_MASK(SONDE_LOCK)},
};

static long call(long number, long pid, const void *options) {
    register long a0 asm("a0") = pid, a1 asm("a1") = (long)options, a7 asm("a7") = number;
    asm volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory");
    return a0;
}

static void fail(const char *why, const char *detail) {
    fprintf(2, "profile: %s%s\n", why, detail);
    exit(1);
}

static void explain_usage(void) {
    fprintf(2, "usage: profile [-a] [-t TYPE,...] [-F HZ] -c \"PROGRAM ARGUMENT...\"\n"
               "       profile -a|-p PID [-t TYPE,...] [-F HZ] -w\ntypes: all");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        fprintf(2, " %s", types[i].name);
    fprintf(2, "\n");
    exit(2);
}

static uint32_t mask_of(char *list) {
    char *rest = strchr(list, ',');
    uint32_t mask = 0;
    if (rest)
        *rest++ = '\0';
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(list, types[i].name) == 0 || strcmp(list, "all") == 0)
            mask |= types[i].mask;
    if (!mask)
        fail("xv6 has no events of the type ", list);
    return mask | (rest ? mask_of(rest) : 0);
}

/* xv6's shell knows no quotes, so they arrive as parts of the words. Without them, the command is
 * all that follows. Returns the first argument after it. */
static char **take_command(char **argument, char *words[MOST_WORDS]) {
    char quote = **argument == '"' || **argument == '\'' ? *(*argument)++ : '\0';
    for (int count = 0; *argument && count < MOST_WORDS - 1; count++) {
        char *word = words[count] = *argument++, *end = quote ? strchr(word, quote) : 0;
        if (end) {
            *end = '\0';
            break;
        }
    }
    return argument;
}

static void run(char **words) {
    int child = fork();
    if (child == 0) {
        exec(words[0], words);
        fail("cannot run ", words[0]);
    }
    if (child > 0)
        wait(0);
}

static void wait_for_enter(void) {
    fprintf(2, "profile: recording; press Enter to stop\n");
    for (char key = 0; key != '\n' && read(0, &key, 1) == 1;)
        continue;
}

int main(int argc, char **argv) {
    static char *words[MOST_WORDS];
    static struct sonde_options options = {.size = sizeof options, .flags = SONDE_HELD};
    int pid = 0, waits = 0;
    for (char **next = argv + 1; *next;) {
        const char *option = *next++;
        char letter = option[0] == '-' && option[1] && !option[2] ? option[1] : '?';
        if (letter == 'a')
            pid = -1;
        else if (letter == 'w')
            waits = 1;
        else if (letter == 'c' && *next)
            next = take_command(next, words);
        else if (letter == 'p' && *next && atoi(*next) > 0)
            pid = atoi(*next++);
        else if (letter == 'F' && *next && atoi(*next) > 0)
            options.rate_hz = atoi(*next++);
        else if (letter == 't' && *next)
            options.event_mask |= mask_of(*next++);
        else
            explain_usage();
    }
    if (words[0] ? waits : !waits || !pid)
        explain_usage();
    if (!options.event_mask)
        options.event_mask = SONDE_MASK(SONDE_SAMPLE);
    /* For a command it records itself, asleep, and with that its child and the child's children. */
    pid = pid ? pid : getpid();
    long result = call(SONDE_CALL_START, pid, &options);
    if (result < 0)
        fail(result == -SONDE_ESRCH    ? "there is no such process"
             : result == -SONDE_ENOMEM ? "there is no memory for the recording"
                                       : "the kernel refuses these options",
             "");
    if (waits)
        wait_for_enter();
    else
        run(words);
    call(SONDE_CALL_DISABLE, pid, 0);
    result = call(CALL_WRITE_LOG, pid, 0);
    call(SONDE_CALL_FREE_BUFFER, pid, 0);
    if (result < 0)
        fail("the recording has gone", "");
    fprintf(2, "profile: done\n");
    exit(0);
}
