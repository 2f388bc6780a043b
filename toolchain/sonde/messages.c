/* Everything that sonde itself says on standard error. */
#include "sonde/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_MESSAGE = 2048
};

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char message[LONGEST_MESSAGE];
    vsnprintf(message, sizeof message, format, arguments);
    struct sonde_output output;
    sonde_output_to_descriptor(&output, STDERR_FILENO);
    sonde_put(&output, prefix);
    sonde_put_printable(&output, message);
    sonde_put_char(&output, '\n');
    sonde_output_close(&output, NULL);
}

void print_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("sonde: ", format, arguments);
    va_end(arguments);
}

void print_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("sonde: warning: ", format, arguments);
    va_end(arguments);
}

int print_failure(const struct sonde_error *error)
{
    print_note("%s", error->message);
    return EXIT_FAILED;
}

int print_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("sonde: ", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'sonde %s%s--help'.\n", running_command ? running_command->name : "",
            running_command ? " " : "");
    return EXIT_USAGE;
}

int finish_output(struct sonde_output *output)
{
    struct sonde_error error;
    return sonde_output_close(output, &error) ? EXIT_DONE : print_failure(&error);
}
