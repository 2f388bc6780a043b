/* Threads and mutexes, without attributes. Streams and the environment take no locks. */
#ifndef _PTHREAD_H
#define _PTHREAD_H

typedef struct thread *pthread_t;

typedef struct {
    int state;
} pthread_mutex_t;

#define PTHREAD_MUTEX_INITIALIZER \
    {                             \
        0                         \
    }

int pthread_create(pthread_t *created, const void *attributes, void *(*run)(void *),
                   void *argument);
int pthread_join(pthread_t thread, void **result);
int pthread_mutex_lock(pthread_mutex_t *mutex);
int pthread_mutex_unlock(pthread_mutex_t *mutex);

#endif
