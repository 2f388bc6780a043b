/* Emits providers' events: emit table | types | off | child | late | odd | crash. C and C++. */
#include <profiling.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NETWORK = 0x1,
    DISK = 0x2,
    ROUNDS = 1000
};

PROFILING_EVENT(always, "MyApp", "Always", 0, 0)
PROFILING_EVENT(failed, "MyApp", "Failed", NETWORK, 2)
PROFILING_EVENT(sent, "MyApp", "Sent", NETWORK, 4, (u, size))
PROFILING_EVENT(stored, "MyApp", "Stored", DISK, 4)
PROFILING_EVENT(both, "MyApp", "Both", NETWORK | DISK, 5)
PROFILING_EVENT(high, "MyApp", "High", 0x8000000000000000, 1)
PROFILING_EVENT(other, "MyApp2", "Other", NETWORK, 3)
PROFILING_EVENT(typed, "Types", "All", 1, 4, (u, count), (i, change), (x, address), (b, ok),
                (f, ratio), (s, first), (s, none), (s, last))
PROFILING_EVENT(posing, "Kernel-Scheduler", "Fake", 1, 4)
PROFILING_EVENT(malformed, "Types", "two words", 1, 4)

static void emit_table(void)
{
    always(), failed(), sent(1), stored(), both(), high(), other();
}

static void emit_nothing_wanted(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        void *volatile block = malloc(16);
        free(block);
        sent(1), other();
    }
}

static void emit_from_child(void)
{
    sent(1);
    if (fork() == 0) {
        sent(2);
        _exit(0);
    }
    wait(NULL);
    sent(3);
}

/* Only the even sizes are recorded. */
static int emit_while_it_changes(void)
{
    sent(1);
    int has_failed = profiling_enable(getpid(), 0) || profiling_select(getpid(), "MyApp");
    sent(2);
    has_failed |= profiling_select(getpid(), "MyApp:2") || sent_is_on();
    sent(3);
    has_failed |= profiling_select(getpid(), "MyApp:1") || !sent_is_on();
    sent(4);
    has_failed |= profiling_select(getpid(), "MyApp:z") != -1 || errno != EINVAL;
    has_failed |= profiling_disable(getpid()) || sent_is_on();
    sent(5);
    return has_failed;
}

static void emit_odd_ones(void)
{
    static char text[2000];
    memset(text, 'a', sizeof text - 1);
    typed(0, 0, 0, 0, 0, "", "", text);
    posing(), malformed();
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "table";
    if (strcmp(what, "late") == 0)
        return emit_while_it_changes();
    if (strcmp(what, "types") == 0)
        typed(7, -3, 0xbeef, 2, 0.25, "caf\xc3\xa9", NULL, "\"end\"");
    else if (strcmp(what, "off") == 0)
        emit_nothing_wanted();
    else if (strcmp(what, "child") == 0)
        emit_from_child();
    else if (strcmp(what, "odd") == 0)
        emit_odd_ones();
    else
        emit_table();
    if (strcmp(what, "crash") == 0 && chdir("/") == 0)
        __builtin_trap();
    return 0;
}
