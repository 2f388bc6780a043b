/* Waiting for one of several files. */
#ifndef _POLL_H
#define _POLL_H

#define POLLIN 0x01
#define POLLOUT 0x04
#define POLLERR 0x08
#define POLLHUP 0x10

struct pollfd {
    int fd;
    short events;
    short revents;
};

int poll(struct pollfd *files, unsigned long count, int milliseconds);

#endif
