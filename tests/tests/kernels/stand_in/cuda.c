// A device whose streams run their work one after another, in real time. A kernel's first parameter is
// its duration in nanoseconds, a copy or memset takes one for each byte, and a matrix product 1 ms.

#include "stand_in.h"
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { LATENCY_NS = 5000, MOST_NODES = 100 };

struct CUgraph_st {
    size_t count;
    Work nodes[MOST_NODES];
};
struct CUstream_st {
    uint32_t id;
    uint64_t free_at;
    CUgraph capture;
};
struct CUevent_st {
    uint64_t time;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t last_correlation, last_stream = 12;
static _Atomic uint64_t idle_at;

// Gives the time at which the stream gets to something that then takes `duration`.
static uint64_t occupy(CUstream stream, uint64_t duration) {
    pthread_mutex_lock(&lock);
    uint64_t earliest = device_now() + LATENCY_NS;
    uint64_t start = stream->free_at > earliest ? stream->free_at : earliest;
    stream->free_at = start + duration;
    if (idle_at < stream->free_at)
        idle_at = stream->free_at;
    pthread_mutex_unlock(&lock);
    return start;
}

static void enqueue(CUstream stream, Work work, uint32_t correlation) {
    if (stream->capture) {
        stream->capture->nodes[stream->capture->count++] = work;
        return;
    }
    uint64_t now = device_now(), was_idle_at = idle_at;
    work.idle_before = was_idle_at && was_idle_at < now ? now - was_idle_at : 0;
    work.start = occupy(stream, work.duration);
    work.stream = stream->id;
    work.correlation = correlation;
    record(&work);
}

static CUresult driver_call(CUpti_CallbackId id, CUstream stream, Work work) {
    uint32_t correlation = ++last_correlation;
    announce(CUPTI_CB_DOMAIN_DRIVER_API, id, correlation);
    enqueue(stream, work, correlation);
    return CUDA_SUCCESS;
}

static Work transfer(CUpti_ActivityKind kind, CUpti_ActivityMemcpyKind direction, size_t bytes) {
    return (Work){.kind = kind, .direction = direction, .bytes = bytes, .duration = bytes};
}

CUresult cuInit(unsigned) {
    on_driver_start();
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = NULL;
    return getenv("STAND_IN_SHUTTING_DOWN") ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule *, const void *) { return CUDA_SUCCESS; }
CUresult cuMemAlloc(CUdeviceptr *, size_t) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name) {
    *function = (CUfunction)strdup(name);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
    *stream = calloc(1, sizeof **stream);
    (*stream)->id = ++last_stream;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    while (device_now() < idle_at)
        usleep(100);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned,
                        CUstream stream, void **parameters, void **) {
    Work kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                   .symbol = (const char *)function,
                   .grid = {grid_x, grid_y, grid_z},
                   .block = {block_x, block_y, block_z},
                   .duration = *(uint64_t *)parameters[0]};
    return driver_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, stream, kernel);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr, const void *, size_t bytes, CUstream stream) {
    Work copy = transfer(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, bytes);
    return driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, stream, copy);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t bytes,
                           CUstream stream) {
    Work copy = transfer(CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, bytes);
    return driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeerAsync, stream, copy);
}

CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, size_t bytes, CUstream stream) {
    Work memset = transfer(CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN, bytes);
    return driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, stream, memset);
}

CUresult cuEventCreate(CUevent *event, unsigned) {
    *event = calloc(1, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    event->time = occupy(stream, 0);
    return CUDA_SUCCESS;
}

// The program asks for the name that every driver has, which release 13's header replaces.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    *milliseconds = (end->time - start->time) / 1e6;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
    announce(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, ++last_correlation);
    stream->capture = calloc(1, sizeof *stream->capture);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    announce(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, ++last_correlation);
    *graph = stream->capture;
    stream->capture = NULL;
    return CUDA_SUCCESS;
}

// Each graph has an allocation too, which is the null node.
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    for (size_t index = 0; index < graph->count; index++)
        nodes[index] = (CUgraphNode)&graph->nodes[index];
    nodes[graph->count] = NULL;
    *count = graph->count + 1;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    *type = node ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long) {
    *executable = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    CUgraph graph = (CUgraph)executable;
    uint32_t correlation = ++last_correlation;
    announce(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, correlation);
    for (size_t index = 0; index < graph->count; index++)
        enqueue(stream, graph->nodes[index], correlation);
    return CUDA_SUCCESS;
}

int cublasCreate_v2(CUstream **handle) {
    *handle = calloc(1, sizeof **handle);
    return 0;
}

int cublasSetStream_v2(CUstream *handle, CUstream stream) {
    *handle = stream;
    return 0;
}

// One launch that only the runtime announces, and one that the driver announces as well.
int cublasSgemm_v2(CUstream *handle, ...) {
    const char *symbols[] = {"ampere_sgemm_128x64_nn", "_ZN8cublasLt12splitKreduceIfLi32EEEvPT_"};
    for (int index = 0; index < 2; index++) {
        uint32_t correlation = ++last_correlation;
        announce(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, correlation);
        if (index == 1)
            announce(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, correlation);
        Work kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                       .symbol = symbols[index],
                       .duration = 500000};
        enqueue(*handle, kernel, correlation);
    }
    return 0;
}
