/* There is one CPU, and the kernel keeps its interrupts off. */
struct spinlock {
    int locked;
    char *name;
};
