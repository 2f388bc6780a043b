/* Times the kernel's fork, exec and page fault as spans, for tests/answers/kernel.budgets. */
#include "workload.h"
#include <profiling.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPEATS = 20
};

static void fault_pages(void)
{
    volatile char *pages =
        mmap(NULL, REPEATS * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    for (int i = 0; i < REPEATS; i++) {
        int span = perf_span_begin("page fault", i);
        pages[i * PAGE_SIZE] = 1;
        perf_span_end(span);
    }
}

/* The span of an exec ends in the new program, which is this one with an argument. */
static void fork_and_exec(char *program)
{
    int span = perf_span_begin("fork", 0);
    pid_t child = fork();
    if (child == 0) {
        perf_span_begin("exec", 0);
        execve(program, (char *[]){program, "again", NULL}, (char *[]){NULL});
        _exit(1);
    }
    perf_span_end(span);
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        perf_span_end(perf_register_string("exec", 4));
        return 0;
    }
    for (int i = 0; i < REPEATS; i++)
        fork_and_exec(argv[0]);
    fault_pages();
    return 0;
}
