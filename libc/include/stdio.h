/* Buffered streams and formatted output. printf knows no floating point. */
#ifndef _STDIO_H
#define _STDIO_H

#include <stdarg.h>
#include <stddef.h>

#define EOF (-1)
#define BUFSIZ 4096

/* A stream either reads or writes. */
typedef struct stream FILE;

extern FILE *const stdin, *const stdout, *const stderr;

FILE *fopen(const char *path, const char *mode);
FILE *fdopen(int fd, const char *mode);
int fclose(FILE *stream);
int fflush(FILE *stream);
int ferror(FILE *stream);

int fgetc(FILE *stream);
char *fgets(char *line, int size, FILE *stream);
size_t fread(void *items, size_t size, size_t count, FILE *stream);

int fputc(int character, FILE *stream);
int fputs(const char *text, FILE *stream);
size_t fwrite(const void *items, size_t size, size_t count, FILE *stream);
int putchar(int character);
int puts(const char *text);

#define __PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
int printf(const char *format, ...) __PRINTF(1);
int fprintf(FILE *stream, const char *format, ...) __PRINTF(2);
int snprintf(char *text, size_t size, const char *format, ...) __PRINTF(3);
int vfprintf(FILE *stream, const char *format, va_list arguments);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);

#endif
