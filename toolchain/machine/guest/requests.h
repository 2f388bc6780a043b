/* Answers the guest's requests: for standard input, which is read only when the guest reads it,
 * and for what is in the lent folders. */
#ifndef MACHINE_GUEST_REQUESTS_H
#define MACHINE_GUEST_REQUESTS_H

#include "base/map.h"
#include "machine/guest/link.h"

struct requests {
    int ram; /* the file that holds the guest's memory */
    uint64_t ram_size;
    const struct sonde_interner *lent_folders;
    /* Fill each request for input whole, so that the guest cannot tell how the bytes came in. */
    bool fills_input;

    bool is_waiting; /* the link must not be read meanwhile: that is what holds the guest still */
    struct link_request request;
    struct link_reply reply;
};

/* False if the request is not a valid one. */
bool requests_begin(struct requests *requests, const struct link_request *request);
/* Answers the waiting request if it can. For input, it takes what is there just now. Unless the
 * guest `may_wait`, it gets what has come so far, or is told to ask again. */
bool requests_serve(struct requests *requests, bool may_wait, struct sonde_error *error);

#endif
