// One library that plays the CUDA driver, cuBLAS, and the part of CUPTI that needs a GPU. It is linked
// to the real libcupti, which supplies all other functions, and steps through the records.
//
// The build defines KERNEL_RECORD, COPY_RECORD, PEER_RECORD and MEMSET_RECORD as the release's structs.
//
//   STAND_IN_FAIL=function=code   that function of CUPTI's returns that code
//   STAND_IN_SHUTTING_DOWN        the driver says that it is
//   STAND_IN_MODE=drops           every tenth record is dropped
//   STAND_IN_MODE=untimed         every tenth record has no times
//   STAND_IN_MODE=damaged         a buffer's last record is unreadable
//   STAND_IN_MODE=silent          launches are announced, but nothing is recorded
//   STAND_IN_MODE=stuck           a flush never returns
//   STAND_IN_MODE=fatal           CUPTI gives up in cuInit
//   STAND_IN_MODE=clock-steps     CUPTI's clock is set back by an hour at the fiftieth record
//   STAND_IN_MODE=other-clock     records are on another clock than cuptiGetTimestamp
//   STAND_IN_MODE=counts          prints records=N at the end

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    CUpti_ActivityKind kind;
    const char *symbol;
    unsigned grid[3], block[3];
    CUpti_ActivityMemcpyKind direction;
    uint64_t bytes, duration;
    // Set when it is queued.
    uint64_t start, idle_before;
    uint32_t stream, correlation;
    // Set when it is recorded.
    uint64_t wall_offset;
} Work;

// The device's clock, which is unlike any of the host's.
uint64_t device_now(void);

// Tells the subscriber of a call, if it has asked for it.
void announce(CUpti_CallbackDomain domain, CUpti_CallbackId id, uint32_t correlation);
void record(const Work *work);
void on_driver_start(void);
