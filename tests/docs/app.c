/* The program that the manual's examples profile. */
#include <stdio.h>
#include <stdlib.h>

#define NAMED __attribute__((noinline))
#define COUNT 20000

static NAMED int is_prime(unsigned number)
{
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return 0;
    return number > 1;
}

static NAMED void find_primes(unsigned *primes)
{
    for (unsigned number = 0, found = 0; found < COUNT; number++)
        if (is_prime(number))
            primes[found++] = number;
}

static NAMED unsigned digit_sum(unsigned number)
{
    unsigned sum = 0;
    for (; number; number /= 10)
        sum += number % 10;
    return sum;
}

static int by_digit_sum(const void *left, const void *right)
{
    return (int)digit_sum(*(const unsigned *)left) - (int)digit_sum(*(const unsigned *)right);
}

int main(void)
{
    unsigned *primes = malloc(COUNT * sizeof *primes);
    if (!primes)
        return 1;
    find_primes(primes);
    qsort(primes, COUNT, sizeof *primes, by_digit_sum);
    printf("%u has the highest digit sum\n", primes[COUNT - 1]);
    free(primes);
    return 0;
}
