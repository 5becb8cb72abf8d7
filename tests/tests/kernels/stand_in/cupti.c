// CUPTI's subscription and buffers. Records come late, and last first. Misuse aborts.
//
// It has the faults that NVIDIA's notes and headers describe:
// - With a client's timestamp callback, releases 12.6 to 13.0 give no times after the GPU was idle,
//   and a context that is older than the subscription keeps the wall clock.
// - A flush withholds any buffer that has one unfinished record.
// - A second client's buffer callbacks replace the first's, and get its buffers.

#include "stand_in.h"
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_IDS = 2048, MOST_KINDS = 128, LONG_IDLE_NS = 50000000 };
static const uint64_t HOUR_NS = 3600000000000;

typedef struct {
    uint8_t *buffer;
    size_t size, count, capacity;
    uint64_t ends_at;
    Work work[];
} Batch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool wants_call[CUPTI_CB_DOMAIN_SIZE][MOST_IDS], wants_kind[MOST_KINDS];
// From the device's clock to CUPTI's, and to that of a timestamp callback.
static _Atomic uint64_t wall_offset, client_offset;
static bool has_driver, had_driver_first;
static Batch *filling;
static size_t seen, dropped;
static pid_t owner;
static _Atomic bool has_shut_down;
// How many full buffers are still to be delivered, and when the last of their work ends.
static _Atomic uint64_t with_worker, all_end_at;

static bool is_mode(const char *name) {
    const char *mode = getenv("STAND_IN_MODE");
    return mode && strcmp(mode, name) == 0;
}

static CUptiResult result_of(const char *function) {
    assert(!has_shut_down && "CUPTI was called after the driver's exit handler");
    assert((!owner || owner == getpid()) && "CUPTI was called in a forked child");
    const char *failure = getenv("STAND_IN_FAIL");
    size_t length = strlen(function);
    bool fails = failure && strncmp(failure, function, length) == 0 && failure[length] == '=';
    return fails ? atoi(failure + length + 1) : CUPTI_SUCCESS;
}

#define MAY_FAIL()                                \
    do {                                          \
        CUptiResult result = result_of(__func__); \
        if (result != CUPTI_SUCCESS)              \
            return result;                        \
    } while (0)

uint64_t device_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec + 86400) * 1000000000ull + now.tv_nsec;
}

__attribute__((constructor)) static void set_wall_clock(void) {
    wall_offset = time(NULL) * 1000000000ull - device_now();
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    *timestamp = device_now() + wall_offset;
    return CUPTI_SUCCESS;
}

// The time that the record of this work starts at, or 0.
static uint64_t start_in_record(const Work *work) {
    bool has_finished = work->duration && work->start + work->duration <= device_now();
    bool is_lost = client_offset && CUDA_VERSION >= 12060 && work->idle_before > LONG_IDLE_NS;
    if (!has_finished || is_lost)
        return 0;
    if (is_mode("other-clock"))
        return work->start;
    return work->start + (client_offset && !had_driver_first ? client_offset : work->wall_offset);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *) {
    MAY_FAIL();
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    owner = getpid();
    had_driver_first = has_driver;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    assert(handle == (CUpti_SubscriberHandle)&subscriber);
    subscriber = NULL;
    puts("unsubscribed");
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (handle != (CUpti_SubscriberHandle)&subscriber || domain >= CUPTI_CB_DOMAIN_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    wants_call[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
    MAY_FAIL();
    assert(subscriber && "this would displace another client's clock");
    uint64_t device_time = device_now();
    client_offset = clock() - device_time;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    MAY_FAIL();
    assert((subscriber || !getenv("STAND_IN_FAIL")) && "this would displace another subscriber");
    request = on_request;
    complete = on_complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    MAY_FAIL();
    assert(request && "buffers come first");
    wants_kind[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    wants_kind[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t *count) {
    pthread_mutex_lock(&lock);
    *count = dropped;
    dropped = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

void announce(CUpti_CallbackDomain domain, CUpti_CallbackId id, uint32_t correlation) {
    if (!subscriber || !wants_call[domain][id])
        return;
    CUpti_CallbackData call = {.callbackSite = CUPTI_API_ENTER, .correlationId = correlation};
    cuptiGetCallbackName(domain, id, &call.functionName);
    subscriber(NULL, domain, id, &call);
    call.callbackSite = CUPTI_API_EXIT;
    subscriber(NULL, domain, id, &call);
}

static void shut_down(void) {
    has_shut_down = true;
    if (is_mode("counts"))
        printf("records=%zu\n", seen);
}

void on_driver_start(void) {
    has_driver = true;
    atexit(shut_down);
#if CUDA_VERSION >= 12000
    if (is_mode("fatal") && wants_call[CUPTI_CB_DOMAIN_STATE][CUPTI_CBID_STATE_FATAL_ERROR]) {
        CUpti_StateData state = {.notification.result = CUPTI_ERROR_INSUFFICIENT_PRIVILEGES};
        subscriber(NULL, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
        subscriber = NULL;
        memset(wants_kind, 0, sizeof wants_kind);
    }
#endif
}

static Batch *new_batch(void) {
    uint8_t *buffer;
    size_t size, most_records;
    request(&buffer, &size, &most_records);
    assert(buffer && (uintptr_t)buffer % ACTIVITY_RECORD_ALIGNMENT == 0);
    size_t room = size / sizeof(KERNEL_RECORD);
    size_t capacity = most_records > 0 && most_records < room ? most_records : room;
    Batch *batch = calloc(1, sizeof *batch + capacity * sizeof(Work));
    *batch = (Batch){.buffer = buffer, .size = size, .capacity = capacity};
    return batch;
}

// Writes one record, and gives its size.
static size_t write_record(uint8_t *place, const Work *work) {
    uint64_t start = start_in_record(work);
    uint64_t end = start ? start + work->duration : 0;
#define WRITE(Record, ...)                                                                     \
    (*(Record *)place = (Record){.kind = work->kind, .start = start, .end = end, .deviceId = 0, \
                                 .contextId = 1, .streamId = work->stream,                     \
                                 .correlationId = work->correlation, __VA_ARGS__},             \
     sizeof(Record))
    switch (work->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return WRITE(KERNEL_RECORD, .name = work->symbol, .gridX = work->grid[0],
                     .gridY = work->grid[1], .gridZ = work->grid[2], .blockX = work->block[0],
                     .blockY = work->block[1], .blockZ = work->block[2]);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return WRITE(COPY_RECORD, .copyKind = work->direction, .bytes = work->bytes);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return WRITE(PEER_RECORD, .copyKind = work->direction, .bytes = work->bytes);
    default:
        return WRITE(MEMSET_RECORD, .bytes = work->bytes);
    }
}

static void deliver(Batch *batch) {
    size_t filled = 0, last = 0;
    for (size_t index = batch->count; index-- > 0;) {
        last = filled;
        filled += write_record(batch->buffer + filled, &batch->work[index]);
    }
    if (is_mode("damaged"))
        ((CUpti_Activity *)(batch->buffer + last))->kind = CUPTI_ACTIVITY_KIND_INVALID;
    complete(NULL, 0, batch->buffer, batch->size, filled);
    free(batch);
}

// As CUPTI's own thread does with a full buffer.
static void *deliver_when_finished(void *batch) {
    while (device_now() < ((Batch *)batch)->ends_at)
        usleep(1000);
    deliver(batch);
    with_worker--;
    return NULL;
}

void record(const Work *work) {
    if (!wants_kind[work->kind] || is_mode("silent"))
        return;
    pthread_mutex_lock(&lock);
    bool is_tenth = ++seen % 10 == 0;
    if (is_tenth && is_mode("drops")) {
        dropped++;
        pthread_mutex_unlock(&lock);
        return;
    }
    if (seen == 50 && is_mode("clock-steps"))
        wall_offset -= HOUR_NS;
    if (!filling)
        filling = new_batch();
    filling->work[filling->count] = *work;
    filling->work[filling->count].wall_offset = wall_offset;
    if (is_tenth && is_mode("untimed"))
        filling->work[filling->count].duration = 0;
    if (filling->ends_at < work->start + work->duration)
        filling->ends_at = work->start + work->duration;
    if (++filling->count == filling->capacity) {
        if (all_end_at < filling->ends_at)
            all_end_at = filling->ends_at;
        with_worker++;
        pthread_t worker;
        pthread_create(&worker, NULL, deliver_when_finished, filling);
        pthread_detach(worker);
        filling = NULL;
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    MAY_FAIL();
    while (is_mode("stuck"))
        pause();
    while (with_worker > 0 && device_now() >= all_end_at)
        usleep(1000);
    pthread_mutex_lock(&lock);
    Batch *batch = filling;
    bool is_due = batch && (flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || batch->ends_at <= device_now());
    if (is_due)
        filling = NULL;
    pthread_mutex_unlock(&lock);
    if (is_due)
        deliver(batch);
    return CUPTI_SUCCESS;
}
