/* There is one CPU, so a lock only keeps interrupts off. */
struct spinlock {
    int is_held, were_interrupts_on;
};
