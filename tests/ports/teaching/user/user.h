/* The library, which is even smaller than xv6's. */
int main(int argc, char **argv);
int fork(void);
int exec(const char *name, char **argv);
int exit(int status) __attribute__((noreturn));
int wait(int *status);
int getpid(void);
int put(int character);
int grind(void);
int pages(void);
int read(int descriptor, void *bytes, int size);
int leak(void), contend(void), use_disk(void), crash(void);
void fprintf(int descriptor, const char *format, ...);
char *strchr(const char *text, char wanted);
int atoi(const char *text);
int strcmp(const char *one, const char *other);
void *memset(void *to, int value, uint size);
