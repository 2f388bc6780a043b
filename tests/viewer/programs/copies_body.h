// The rest of assemble(), which copies.cpp includes.
for (long i = 0; i < 3 * turns; i++)
    sink ^= i;
