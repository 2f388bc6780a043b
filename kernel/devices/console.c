/* /dev/console: a terminal on the UART, with line editing, echo and Ctrl-C. */
#include "devices/console.h"
#include "boot/boot.h"
#include "files/file.h"
#include "process/process.h"

#include <asm/termios.h>

#define INPUT_SIZE 4096
#define END_OF_FILE 0x100 /* stands in the input for a Ctrl-D */
#define CONTROL(letter) ((letter)&0x1f)
#define DELETE 0x7f

static struct termios2 settings = {
    .c_iflag = ICRNL,
    .c_oflag = OPOST | ONLCR,
    .c_cflag = B115200 | CS8 | CREAD,
    .c_lflag = ISIG | ICANON | ECHO | ECHOE,
    .c_cc = {[VINTR] = CONTROL('C'),
             [VQUIT] = CONTROL('\\'),
             [VERASE] = DELETE,
             [VKILL] = CONTROL('U'),
             [VEOF] = CONTROL('D'),
             [VMIN] = 1},
};
static struct winsize window = {.ws_row = 24, .ws_col = 80};
static int foreground_group = INIT_PID;

/* Counts of characters: consumed <= readable <= typed. Those past `readable` can be erased. */
static uint16_t input[INPUT_SIZE];
static size_t consumed, readable, typed;
static struct list readers = LIST_INIT(readers);

static void echo(const char *text, size_t size)
{
    if (settings.c_lflag & ECHO)
        uart_write(text, size);
}

static void erase(size_t count)
{
    for (; count && typed > readable; count--) {
        /* The later bytes of a UTF-8 character go with its first. */
        while (typed > readable + 1 && (input[(typed - 1) % INPUT_SIZE] & 0xc0) == 0x80)
            typed--;
        typed--;
        echo("\b \b", 3);
    }
}

static void make_readable(void)
{
    readable = typed;
    wake_all(&readers);
    poll_notify();
}

static bool is_key(int key, uint8_t character, unsigned mode)
{
    return (settings.c_lflag & mode) && character && character == settings.c_cc[key];
}

static void receive(uint8_t character)
{
    if (character == '\r' && (settings.c_iflag & ICRNL))
        character = '\n';
    bool edits_lines = settings.c_lflag & ICANON;

    if (is_key(VINTR, character, ISIG) || is_key(VQUIT, character, ISIG)) {
        typed = readable;
        echo((char[]){'^', (char)(character | '@')}, 2);
        signal_group(foreground_group, is_key(VINTR, character, ISIG) ? SIGINT : SIGQUIT);
    } else if (is_key(VERASE, character, ICANON) || (edits_lines && character == '\b')) {
        erase(1);
    } else if (is_key(VKILL, character, ICANON)) {
        erase(INPUT_SIZE);
    } else if (is_key(VEOF, character, ICANON)) {
        input[typed++ % INPUT_SIZE] = END_OF_FILE;
        make_readable();
    } else {
        input[typed++ % INPUT_SIZE] = character;
        echo((char *)&character, 1);
        if (character == '\n' || !edits_lines || typed - consumed == INPUT_SIZE)
            make_readable();
    }
}

/* When the buffer is full the rest waits in the UART, so nothing is lost. */
void console_receive(void)
{
    for (int byte; typed - consumed < INPUT_SIZE && (byte = uart_read()) >= 0;)
        receive(byte);
}

static long console_read(struct file *file, uintptr_t buffer, size_t size)
{
    while (consumed == readable) {
        int error = file->flags & O_NONBLOCK ? -EAGAIN : wait_on(&readers, NO_DEADLINE);
        if (error)
            return error;
    }
    if (typed - consumed == INPUT_SIZE)
        work_request(this_cpu(), WORK_CONSOLE); /* there will be room for what waits in the UART */
    size_t done = 0;
    while (done < size && consumed < readable) {
        uint16_t character = input[consumed % INPUT_SIZE];
        if (character != END_OF_FILE && copy_to_user(buffer + done, &(char){(char)character}, 1))
            return done ? (long)done : -EFAULT;
        consumed++;
        if (character == END_OF_FILE)
            break;
        done++;
        if (character == '\n' && (settings.c_lflag & ICANON))
            break;
    }
    return done;
}

static long console_write(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file;
    bool adds_return = (settings.c_oflag & OPOST) && (settings.c_oflag & ONLCR);
    for (size_t done = 0; done < size; done++) {
        const char *byte = user_pointer(buffer + done, ACCESS_READ);
        if (!byte)
            return done ? (long)done : -EFAULT;
        if (adds_return)
            uart_write(byte, 1);
        else
            uart_put(*byte);
    }
    return size;
}

static int console_poll(struct file *file)
{
    (void)file;
    return POLLOUT | (consumed < readable ? POLLIN : 0);
}

static long console_ioctl(struct file *file, unsigned request, uintptr_t argument)
{
    (void)file;
    switch (request) {
    case TCGETS:
        return copy_to_user(argument, &settings, sizeof(struct termios));
    case TCGETS2:
        return copy_to_user(argument, &settings, sizeof settings);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        make_readable();
        return copy_from_user(&settings, argument, sizeof(struct termios));
    case TCSETS2:
    case TCSETSW2:
    case TCSETSF2:
        make_readable();
        return copy_from_user(&settings, argument, sizeof settings);
    case TIOCGWINSZ:
        return copy_to_user(argument, &window, sizeof window);
    case TIOCSWINSZ:
        return copy_from_user(&window, argument, sizeof window);
    case TIOCGPGRP:
        return copy_to_user(argument, &foreground_group, sizeof foreground_group);
    case TIOCSPGRP:
        return copy_from_user(&foreground_group, argument, sizeof foreground_group);
    default:
        return -ENOTTY;
    }
}

static void register_console(void)
{
    static const struct file_operations operations = {
        .read = console_read,
        .write = console_write,
        .poll = console_poll,
        .ioctl = console_ioctl,
    };
    device_register("/dev/console", 0666, &operations);
    device_register("/dev/tty", 0666, &operations);
}
INITCALL(register_console);
