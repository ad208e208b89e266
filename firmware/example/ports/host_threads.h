/* A thread and a counting semaphore, on Windows and POSIX. macOS has no unnamed sem_t. */
#ifndef HOST_THREADS_H
#define HOST_THREADS_H

#ifdef _WIN32
#include <windows.h>

typedef HANDLE host_semaphore_t;
typedef HANDLE host_thread_t;
#define HOST_THREAD(name) DWORD WINAPI name(void *unused)

static int host_semaphore(host_semaphore_t *semaphore)
{
    return (*semaphore = CreateSemaphore(NULL, 0, MAXLONG, NULL)) != NULL;
}

static void host_give(host_semaphore_t *semaphore)
{
    ReleaseSemaphore(*semaphore, 1, NULL);
}

static void host_take(host_semaphore_t *semaphore)
{
    WaitForSingleObject(*semaphore, INFINITE);
}

static int host_start(host_thread_t *thread, LPTHREAD_START_ROUTINE body)
{
    return (*thread = CreateThread(NULL, 0, body, NULL, 0, NULL)) != NULL;
}

static void host_join(const host_thread_t *thread)
{
    WaitForSingleObject(*thread, INFINITE);
}

#else
#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t given;
    unsigned count;
} host_semaphore_t;
typedef pthread_t host_thread_t;
#define HOST_THREAD(name) void *name(void *unused)

static int host_semaphore(host_semaphore_t *semaphore)
{
    semaphore->count = 0;
    return !pthread_mutex_init(&semaphore->lock, NULL) &&
           !pthread_cond_init(&semaphore->given, NULL);
}

static void host_give(host_semaphore_t *semaphore)
{
    pthread_mutex_lock(&semaphore->lock);
    ++semaphore->count;
    pthread_cond_signal(&semaphore->given);
    pthread_mutex_unlock(&semaphore->lock);
}

static void host_take(host_semaphore_t *semaphore)
{
    pthread_mutex_lock(&semaphore->lock);
    while (!semaphore->count) {
        pthread_cond_wait(&semaphore->given, &semaphore->lock);
    }
    --semaphore->count;
    pthread_mutex_unlock(&semaphore->lock);
}

static int host_start(host_thread_t *thread, void *(*body)(void *))
{
    return !pthread_create(thread, NULL, body, NULL);
}

static void host_join(const host_thread_t *thread)
{
    pthread_join(*thread, NULL);
}
#endif

#endif
