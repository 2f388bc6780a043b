/* Requests that the host answers within the instruction that sends them. */
#include "host/requests.h"

#include "host/queue.h"
#include "host/transport.h"
#include "memory/memory.h"

static struct link_request request;
/* Page-aligned, so that the host never writes beside code that QEMU has translated. */
static _Alignas(PAGE_SIZE) struct link_reply reply;

const struct link_reply *host_ask(enum link_question question, const char *path, uint64_t offset,
                                  size_t size)
{
    request.reply_offset = virtual_to_physical(&reply) - transport_ram_start;
    request.size = MIN(size, sizeof reply.bytes);
    request.question = question;
    request.offset = offset;
    memcpy(request.path, path, strlen(path) + 1);
    queue_add(&request, sizeof request);
    for (size_t left = LINK_FRAME_LIMIT - sizeof request; left > 0;) {
        size_t padding = MIN(left, sizeof reply.bytes);
        queue_add(reply.bytes, padding);
        left -= padding;
    }
    queue_send(LINK_REQUEST);
    return &reply;
}

void host_tell_missing(const char *pattern, ...)
{
    static char text[LINK_PATH_LIMIT];
    if (!queue_is_started())
        return;
    va_list arguments;
    va_start(arguments, pattern);
    queue_add(text, format_list(text, sizeof text, pattern, arguments) + 1);
    va_end(arguments);
    queue_send(LINK_MISSING);
}
