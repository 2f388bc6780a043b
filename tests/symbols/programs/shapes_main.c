/* Runs the shapes over and over, and ends in a function that does not return. */
#include <stdlib.h>

void ENTRY(void);

static volatile int count;

__attribute__((noinline, noreturn)) static void never_returns(void)
{
    for (count = 0; count < 20000; count++)
        continue;
    exit(0);
}

/* Its last instruction is the call, so the return address lies outside it. */
__attribute__((noinline)) static void last_words(void)
{
    never_returns();
}

int main(int argc, char **argv)
{
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--)
        ENTRY();
    last_words();
}
