/* Signals. Passes on Linux too. */
#include "common.h"

#include <fenv.h>
#include <poll.h>
#include <sys/time.h>

static volatile int caught;
static siginfo_t last;
static int ends[2];

static void count(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    last = *info;
    caught++;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK_EQUAL(sigaction(signal, &action, NULL), 0);
}

static sigset_t block(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return set;
}

static void alarm_every_millisecond(void)
{
    CHECK_EQUAL(setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL), 0);
}

TEST(signal_errors)
{
    CHECK_ERROR(sigaction(SIGKILL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL), EINVAL);
    CHECK_ERROR(kill(getpid(), 65), EINVAL);
    CHECK_ERROR(syscall(SYS_tgkill, getpid(), 1, 0), ESRCH);
    CHECK_ERROR(syscall(SYS_rt_sigaction, SIGINT, BAD_ADDRESS, 0, 8), EFAULT);
    CHECK_ERROR(syscall(SYS_rt_sigprocmask, 9, &last, 0, 8), EINVAL);
    CHECK_ERROR(sigaltstack(&(stack_t){.ss_sp = &last, .ss_size = 1}, NULL), ENOMEM);
}

CHILD_TEST(a_blocked_signal_waits, 0)
{
    handle(SIGUSR1, count, 0);
    sigset_t set = block(SIGUSR1), pending;
    CHECK(kill(getpid(), SIGUSR1) == 0 && kill(getpid(), SIGUSR1) == 0 && caught == 0);
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1));
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    CHECK(caught == 1 && last.si_pid == getpid() && last.si_code == SI_USER);
}

CHILD_TEST(a_one_shot_handler_is_reset, SIGUSR1)
{
    handle(SIGUSR1, count, SA_RESETHAND);
    CHECK(raise(SIGUSR1) == 0 && caught == 1);
    raise(SIGUSR1);
}

CHILD_TEST(suspending_restores_the_mask, 0)
{
    handle(SIGUSR1, count, 0);
    sigset_t none, now, set = block(SIGUSR1);
    sigemptyset(&none);
    raise(SIGUSR1);
    CHECK_ERROR(sigsuspend(&none), EINTR);
    CHECK_EQUAL(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none), 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGUSR1) && caught == 1);
    CHECK_ERROR(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}), EAGAIN);
}

static void exit_with_three(void)
{
    _exit(3);
}

CHILD_TEST(a_parent_hears_of_its_child, 0)
{
    sigset_t set = block(SIGCHLD);
    pid_t child = start_child(exit_with_three);
    CHECK_EQUAL(sigwaitinfo(&set, &last), SIGCHLD);
    CHECK(last.si_pid == child && last.si_code == CLD_EXITED && last.si_status == 3);
}

CHILD_TEST(a_handler_interrupts_a_syscall, 0)
{
    handle(SIGALRM, count, 0);
    alarm_every_millisecond();
    CHECK_EQUAL(pipe(ends), 0);
    CHECK_ERROR(read(ends[0], &(char){0}, 1), EINTR);
    handle(SIGALRM, count, SA_RESTART);
    struct timespec left;
    CHECK_ERROR(nanosleep(&(struct timespec){1000, 0}, &left), EINTR);
    CHECK(left.tv_sec > 900 && left.tv_sec <= 1000);
}

static void feed_on_the_third(int signal, siginfo_t *info, void *context)
{
    count(signal, info, context);
    if (caught == 3 && write(ends[1], "x", 1) != 1)
        _exit(1);
}

CHILD_TEST(a_syscall_is_restarted, 0)
{
    CHECK_EQUAL(pipe(ends), 0);
    handle(SIGALRM, feed_on_the_third, SA_RESTART);
    alarm_every_millisecond();
    CHECK_EQUAL(read(ends[0], &(char){0}, 1), 1);
}

static void take_a_few_of_many_alarms(void)
{
    sigset_t set = block(SIGALRM);
    CHECK_EQUAL(setitimer(ITIMER_REAL, &(struct itimerval){{0, 1}, {0, 1}}, NULL), 0);
    for (int i = 0; i < 3; i++)
        CHECK(usleep(10000) == 0 && sigwaitinfo(&set, NULL) == SIGALRM);
}

/* Serving every alarm of these would take all of the kernel's time. */
TEST(alarms_that_nobody_takes_leave_time_to_run)
{
    pid_t children[16];
    for (int i = 0; i < 16; i++)
        children[i] = start_child(take_a_few_of_many_alarms);
    for (int i = 0; i < 16; i++)
        CHECK_EQUAL(wait_status(children[i]), 0);
}

static void disturb_the_fpu(int signal, siginfo_t *info, void *context)
{
    static volatile double value = 1;
    value = value * 1.5 + value / 3;
    fesetround(FE_UPWARD);
    count(signal, info, context);
}

CHILD_TEST(registers_survive_handlers, 0)
{
    handle(SIGALRM, disturb_the_fpu, 0);
    alarm_every_millisecond();
    double sum = 0;
    long steps = 0;
    for (; caught < 3; steps++)
        sum += 0.5;
    CHECK(sum == steps * 0.5 && fegetround() == FE_TONEAREST);
}

static void allow_the_page(int signal, siginfo_t *info, void *context)
{
    count(signal, info, context);
    mprotect((char *)info->si_addr - (uintptr_t)info->si_addr % PAGE, PAGE, READ_WRITE);
}

CHILD_TEST(a_fault_can_be_repaired, 0)
{
    volatile char *page = map_pages(1, MAP_PRIVATE);
    mprotect((char *)page, PAGE, PROT_READ);
    handle(SIGSEGV, allow_the_page, 0);
    page[5] = 1;
    CHECK(caught == 1 && page[5] == 1 && last.si_addr == page + 5 && last.si_code == SEGV_ACCERR);
}

CHILD_TEST(a_blocked_fault_kills, SIGSEGV)
{
    char *volatile nowhere = (char *)BAD_ADDRESS;
    block(SIGSEGV);
    *nowhere = 1;
}

CHILD_TEST(an_illegal_instruction_kills, SIGILL)
{
#ifdef __riscv
    __asm__ volatile("unimp");
#else
    __asm__ volatile("ud2");
#endif
}

CHILD_TEST(abort_kills, SIGABRT)
{
    abort();
}

static void note_the_stack(int signal)
{
    stack_t stack;
    caught = sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK ? signal : -1;
}

CHILD_TEST(the_alternate_stack_is_used_while_it_exists, SIGSEGV)
{
    stack_t stack = {.ss_sp = map_pages(16, MAP_PRIVATE), .ss_size = 16 * PAGE};
    struct sigaction action = {.sa_handler = note_the_stack, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    CHECK(raise(SIGUSR1) == 0 && caught == SIGUSR1);
    munmap(stack.ss_sp, stack.ss_size);
    raise(SIGUSR1);
}

static void read_one_byte(void)
{
    CHECK_EQUAL(read(ends[0], &(char){0}, 1), 1);
}

TEST(stopping_and_continuing_go_unnoticed)
{
    int status;
    CHECK_EQUAL(pipe(ends), 0);
    pid_t child = start_child(read_one_byte);
    usleep(2000);
    CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    CHECK(write(ends[1], "x", 1) == 1 && usleep(2000) == 0 && waitpid(child, NULL, WNOHANG) == 0);
    kill(child, SIGCONT);
    CHECK_EQUAL(wait_status(child), 0);
}
