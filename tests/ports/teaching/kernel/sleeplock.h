/* A lock whose waiters sleep. */
struct sleeplock {
    int locked;
    char *name;
};
