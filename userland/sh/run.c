/* Runs the tree of a command line. */
#include "shell.h"
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool interactive;

/* With `last`, this process has nothing else to do, and a program may take its place. */
static int run(const struct node *node, bool last);

static pid_t start_child(void)
{
    pid_t pid = fork();
    if (pid < 0)
        warn("cannot fork");
    if (pid == 0)
        interactive = false;
    return pid;
}

static void open_pipe(int ends[2])
{
    if (pipe(ends) < 0)
        err(STATUS_MISUSE, "cannot make a pipe");
}

static void assign_all(const struct node *command, bool exported)
{
    for (size_t i = 0; i < command->assignments.count; i++)
        assign(expand_to_one(command->assignments.items[i]), exported);
}

static _Noreturn void become_program(const struct node *command, char **arguments)
{
    if (!redirect(&command->redirections, NULL))
        exit(1);
    assign_all(command, true);
    execvp(arguments[0], arguments);
    if (errno == ENOENT)
        errx(STATUS_NOT_FOUND, "%s: not found", arguments[0]);
    err(STATUS_CANNOT_RUN, "%s", arguments[0]);
}

static int run_builtin(const struct node *command, builtin *function, char **arguments)
{
    struct saved_files saved = {0};
    int status = 1;
    if (redirect(&command->redirections, &saved)) {
        assign_all(command, false);
        status = function(arguments);
        fflush(stdout);
    }
    restore_files(&saved);
    return status;
}

static int run_command(const struct node *command, bool last)
{
    char **arguments = expand_words(&command->words).items;
    if (!arguments)
        return run_builtin(command, find_builtin(":"), NULL);
    builtin *function = find_builtin(arguments[0]);
    if (function)
        return run_builtin(command, function, arguments);
    pid_t pid = last ? 0 : start_child();
    if (pid == 0)
        become_program(command, arguments);
    return wait_for_child(pid);
}

static int run_subshell(const struct node *subshell, bool last)
{
    pid_t pid = last ? 0 : start_child();
    if (pid == 0)
        exit(redirect(&subshell->redirections, NULL) ? run(subshell->left, true) : 1);
    return wait_for_child(pid);
}

/* Starts a process for each stage of a pipeline, or one for any other node, and lists them. */
static pid_t *start_stages(const struct node *node, int input, bool deaf, size_t *count)
{
    *count = 1;
    for (const struct node *rest = node; rest->kind == PIPELINE; rest = rest->right)
        ++*count;
    pid_t *pids = allocate(*count * sizeof *pids);
    for (size_t i = 0; i < *count; i++, node = node->right) {
        int ends[2] = {STDIN_FILENO, STDOUT_FILENO};
        bool piped = node->kind == PIPELINE;
        if (piped)
            open_pipe(ends);
        pids[i] = start_child();
        if (pids[i] == 0) {
            if (deaf)
                signal(SIGINT, SIG_IGN);
            if (piped)
                close(ends[0]);
            move_fd(input, STDIN_FILENO);
            move_fd(ends[1], STDOUT_FILENO);
            exit(run(piped ? node->left : node, true));
        }
        add_job(pids[i]);
        if (input != STDIN_FILENO)
            close(input);
        if (piped)
            close(ends[1]);
        input = ends[0];
    }
    return pids;
}

static int run_pipeline(const struct node *pipeline)
{
    size_t count;
    int status = 0;
    pid_t *pids = start_stages(pipeline, STDIN_FILENO, false, &count);
    for (size_t i = 0; i < count; i++)
        status = wait_for_job(pids[i]);
    return status;
}

/* A background job takes neither the keyboard's input nor its Ctrl-C. */
static int run_in_background(const struct node *node)
{
    size_t count;
    int nothing = open("/dev/null", O_RDONLY);
    pid_t *pids = start_stages(node, nothing < 0 ? STDIN_FILENO : nothing, interactive, &count);
    last_background_pid = pids[count - 1];
    return last_background_pid < 0;
}

static int evaluate(const struct node *node, bool last)
{
    switch (node->kind) {
    case COMMAND:
        return run_command(node, last);
    case SUBSHELL:
        return run_subshell(node, last);
    case PIPELINE:
        return run_pipeline(node);
    case BACKGROUND:
        return run_in_background(node->left);
    case AND:
        return run(node->left, false) == 0 ? run(node->right, last) : last_status;
    case OR:
        return run(node->left, false) != 0 ? run(node->right, last) : last_status;
    default:
        run(node->left, false);
        return run(node->right, last);
    }
}

static int run(const struct node *node, bool last)
{
    last_status = evaluate(node, last);
    return last_status;
}

int run_input(struct input *input)
{
    for (;;) {
        struct node *line;
        if (interactive)
            input->prompt = getuid() == 0 ? "# " : "$ ";
        if (!parse_line(input, &line))
            return last_status;
        if (line)
            run(line, false);
        release_allocations();
    }
}

/* What the commands print, without the newlines at its end. */
char *capture_output(const char *commands)
{
    int ends[2];
    open_pipe(ends);
    pid_t pid = start_child();
    if (pid == 0) {
        close(ends[0]);
        move_fd(ends[1], STDOUT_FILENO);
        /* A copy, because run_input releases the memory that they are in. */
        exit(run_input(&(struct input){.text = strdup(commands)}));
    }
    close(ends[1]);

    struct text output = {0};
    char bytes[BUFSIZ];
    for (ssize_t size; (size = read(ends[0], bytes, sizeof bytes)) > 0;)
        for (ssize_t i = 0; i < size; i++)
            text_add(&output, bytes[i]);
    close(ends[0]);
    wait_for_child(pid);
    while (output.length && output.characters[output.length - 1] == '\n')
        output.characters[--output.length] = '\0';
    return text_take(&output);
}
