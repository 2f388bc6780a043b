/* The sonde command: finds the subcommand, parses its options and runs it. */
#include "sonde/command.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/foreign/command_line.h"
#include "machine/foreign/launcher.h"

#include <signal.h>
#include <unistd.h>

const struct command *running_command;
const char *program_path;

static void end_on_signal(int number)
{
    sonde_remove_unfinished_outputs();
    signal(number, SIG_DFL);
    raise(number);
}

static void end_without_memory(void)
{
    static const char message[] = "sonde: out of memory\n";
    sonde_remove_unfinished_outputs();
    sonde_write_all(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILED);
}

/* Caught rather than ignored, so that the programs that sonde runs do not inherit it. */
static void let_write_fail(int number)
{
    (void)number;
}

static void handle_signal(int number, void (*handler)(int))
{
    struct sigaction old, action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

static void prepare_for_trouble(void)
{
    sonde_on_out_of_memory(end_without_memory);
    handle_signal(SIGINT, end_on_signal);
    handle_signal(SIGTERM, end_on_signal);
    handle_signal(SIGHUP, end_on_signal);
    handle_signal(SIGPIPE, let_write_fail);
    handle_signal(SIGXFSZ, let_write_fail);
}

static const struct command *find_command(const char *name)
{
    struct text_list names = {0};
    const struct command *const *command = commands;
    for (; *command && strcmp((*command)->name, name) != 0; command++)
        SONDE_APPEND(names, (*command)->name);
    SONDE_APPEND(names, NULL);
    const char *nearest = *command ? NULL : sonde_nearest_word(name, names.items);
    free(names.items);
    if (nearest)
        print_usage_error("unknown command '%s'; did you mean '%s'?", name, nearest);
    else if (!*command)
        print_usage_error(*name == '-' ? "a command must come before '%s'" : "unknown command '%s'",
                          name);
    return *command;
}

/* Of one command, or of sonde as a whole. */
static int show_help(const struct command *command, int descriptor)
{
    struct sonde_output output;
    sonde_output_to_descriptor(&output, descriptor);
    if (command)
        print_help(&output, command);
    else
        print_overview(&output);
    return finish_output(&output);
}

static int show_version(void)
{
    struct sonde_output output;
    sonde_output_to_descriptor(&output, STDOUT_FILENO);
    sonde_put(&output, "sonde " SONDE_VERSION "\n");
    return finish_output(&output);
}

static int run_command(const struct command *command, char **arguments)
{
    running_command = command;
    struct sonde_error error;
    bool wants_help = false;
    int count = parse_arguments(command, arguments, &wants_help, &error);
    if (wants_help)
        return show_help(command, STDOUT_FILENO);
    if (count < 0)
        return print_usage_error("%s", error.message);
    if (count < command->least_operands)
        return print_usage_error("an argument is missing; usage: sonde %s %.*s", command->name,
                                 (int)strcspn(command->usage, "\n"), command->usage);
    if (count > command->most_operands)
        return print_usage_error("unexpected argument '%s'", arguments[command->most_operands]);
    return command->run(arguments);
}

int main(int argc, char **argv)
{
    if (is_qemu_program(sonde_base_name(argv[0])))
        return shim_main(argv);
    program_path = argv[0];
    prepare_for_trouble();
    if (argc < 2) {
        show_help(NULL, STDERR_FILENO);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return show_version();
    bool wants_help =
        !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (wants_help && argc == 2)
        return show_help(NULL, STDOUT_FILENO);
    const struct command *command = find_command(argv[wants_help ? 2 : 1]);
    if (!command)
        return EXIT_USAGE;
    return wants_help ? show_help(command, STDOUT_FILENO) : run_command(command, argv + 2);
}
