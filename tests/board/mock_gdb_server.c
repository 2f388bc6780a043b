/*
 * A debug probe's gdb server, with a file for its board's RAM: small packets, run-length replies,
 * acknowledgements and no monitor. It serves one client, and then says how it was left.
 * usage: mock_gdb_server SOCKET RAM ADDRESS MANNER RARITY SEED
 * MANNER is how a client learns the limit on a read: "states", "refuses" or "shortens"; or "mute".
 */
#include "base/file.h"
#include "noise.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MOST_READ = 32,
    LONGEST_RUN = 90,
    REPEAT_BIAS = 29,
    ACKNOWLEDGEMENT_WAIT_MS = 20,
    INTERRUPT = 3,
    SILENCE = -1,
    CLOSED = -2
};

static int client;
static struct sonde_file ram;
static uint64_t ram_address;
static const char *manner;
static struct noise noise = {.delay_ms = 60};
static bool is_running = true;
static unsigned bad_requests;
static char last_packet[256];

static void send_text(const char *text)
{
    uint8_t bytes[sizeof last_packet];
    size_t size = 0;
    for (; *text; text++) {
        bytes[size] = (uint8_t)*text;
        size += pass_through_noise(&noise, &bytes[size]);
    }
    send(client, bytes, size, MSG_NOSIGNAL);
}

static int receive_byte(int timeout_ms)
{
    uint8_t byte;
    do {
        if (!host_is_readable(client, timeout_ms))
            return SILENCE;
        if (read(client, &byte, 1) != 1)
            return CLOSED;
    } while (!pass_through_noise(&noise, &byte));
    return byte;
}

static uint8_t checksum_of(const char *text)
{
    uint8_t sum = 0;
    while (*text)
        sum += (uint8_t)*text++;
    return sum;
}

/* Six or seven repeats would be spelled # or $. */
static void reply(const char *text)
{
    char packed[sizeof last_packet - 8] = "", *out = packed;
    for (size_t run; *text; text += run) {
        run = SONDE_MIN(strspn(text, (char[]){*text, 0}), LONGEST_RUN);
        run = run < 4 ? 1 : run == 7 || run == 8 ? 6 : run;
        *out++ = *text;
        if (run > 1)
            *out++ = '*', *out++ = (char)(run - 1 + REPEAT_BIAS);
    }
    snprintf(last_packet, sizeof last_packet, "$%s#%02x", packed, checksum_of(packed));
    send_text(last_packet);
}

static void read_memory(const char *arguments)
{
    char *rest, hex[2 * MOST_READ + 1] = "";
    uint64_t offset = strtoull(arguments, &rest, 16) - ram_address;
    uint64_t size = strtoull(rest + 1, NULL, 16);
    bad_requests += is_running || (size > MOST_READ && strcmp(manner, "states") == 0);
    if (strcmp(manner, "shortens") == 0)
        size = SONDE_MIN(size, MOST_READ - 3);
    if (size > MOST_READ || offset > ram.size || size > ram.size - offset) {
        reply("E0e");
        return;
    }
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02X", ram.bytes[offset + i]);
    reply(hex);
}

static void obey(const char *command)
{
    if (command[0] == 'm') {
        read_memory(command + 1);
    } else if (strcmp(command, "qSupported") == 0) {
        reply("O68690a");
        reply(strcmp(manner, "states") == 0 ? "PacketSize=48;swbreak+" : "");
    } else if (strcmp(command, "?") == 0) {
        reply("S05");
    } else if (strcmp(command, "c") == 0 || strcmp(command, "D") == 0) {
        is_running = true;
        if (command[0] == 'D')
            reply("OK");
    } else {
        bad_requests += strcmp(command, "vMustReplyEmpty") != 0;
        reply("");
    }
}

static void take_packet(void)
{
    char text[64] = "", check[3] = "";
    size_t size = 0;
    for (int byte; (byte = receive_byte(-1)) != '#' && byte != CLOSED && size < sizeof text - 1;) {
        text[size] = (char)byte;
        size = byte == '$' ? 0 : size + 1;
    }
    text[size] = '\0';
    check[0] = (char)receive_byte(-1);
    check[1] = (char)receive_byte(-1);
    char *end;
    bool is_sound = strtoul(check, &end, 16) == checksum_of(text) && end == check + 2;
    send_text(is_sound ? "+" : "-");
    if (is_sound) {
        is_running = false;
        obey(text);
    }
}

/* A reply that is not acknowledged soon is sent again, unasked. */
static void serve(void)
{
    for (int byte; (byte = receive_byte(*last_packet ? ACKNOWLEDGEMENT_WAIT_MS : -1)) != CLOSED;) {
        if (strcmp(manner, "mute") == 0)
            continue;
        if (byte == '+' || byte == '$')
            *last_packet = '\0';
        if (byte == '$') {
            take_packet();
        } else if (byte == '-' || byte == SILENCE) {
            send_text(last_packet);
        } else if (byte == INTERRUPT && is_running) {
            is_running = false;
            reply("T02");
        }
    }
}

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "unready"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (argc != 7 || listener < 0 || !sonde_file_map(&ram, argv[2], NULL) ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 1) != 0 || rename(address.sun_path, argv[1]) != 0)
        return 2;
    ram_address = strtoull(argv[3], NULL, 0);
    manner = argv[4];
    noise.rarity = strtoull(argv[5], NULL, 0);
    noise.seed = strtoull(argv[6], NULL, 0) << 32;
    client = accept(listener, NULL, NULL);
    unlink(argv[1]);
    serve();
    printf("%s, %u bad requests, %u faults\n", is_running ? "running" : "stopped", bad_requests,
           noise.faults);
    return 0;
}
