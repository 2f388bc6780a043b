/*
 * periodic [MILLISECONDS]: locked to the clock, spends the first quarter of every millisecond in
 * one function and the rest in another. A sampler with a fixed 1 ms period would see only one.
 */
#include "workload.h"

/* Long enough to dwarf the clock's syscall, and short beside the quarter. */
enum {
    STEP = 5000
};

DISTINCT void first_quarter(int64_t end)
{
    while (now_ns() < end)
        SPIN(STEP);
}

DISTINCT void other_three_quarters(int64_t end)
{
    while (now_ns() < end)
        SPIN(STEP);
}

int main(int argc, char **argv)
{
    int64_t start = now_ns();
    for (long left = argument(argc, argv, 1, 1000); left > 0; left--, start += NS_PER_MS) {
        first_quarter(start + NS_PER_MS / 4);
        other_three_quarters(start + NS_PER_MS);
    }
    return 0;
}
