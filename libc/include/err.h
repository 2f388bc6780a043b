/* Messages on standard error that begin with the program's name, as in BSD, glibc and musl. */
#ifndef _ERR_H
#define _ERR_H

/* err and warn end with the words for errno; errx and warnx do not. */
_Noreturn void err(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void errx(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warnx(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
