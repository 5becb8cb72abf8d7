// The shapes of src/lib.rs for the peers that are not Rust, and for plain C to compare them with.

#include <cstdint>
#include <nvtx3/nvtx3.hpp>

extern "C" {

uint64_t opaque(uint64_t);

// AMD's library is opened at run time, so these pointers take the place of the dynamic linker's.
int (*roctx_push)(const char *);
int (*roctx_pop)();

#define SHAPES(peer, OPEN, CLOSE, MARK)                                                \
    uint64_t peer##_call(uint64_t x) { OPEN; x = opaque(x) + 1; CLOSE; return x; }     \
    uint64_t peer##_leaf(uint64_t x) { OPEN; x = 3 * x + 1; CLOSE; return x; }         \
    uint64_t peer##_four(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {             \
        OPEN; a = a * b + (c ^ d); CLOSE; return a;                                    \
    }                                                                                  \
    uint64_t peer##_loop(uint64_t n) {                                                 \
        uint64_t sum = 0;                                                              \
        for (uint64_t i = 0; i < n; i++) { OPEN; sum += opaque(i); CLOSE; }            \
        return sum;                                                                    \
    }                                                                                  \
    uint64_t peer##_mark(uint64_t x) { MARK; return opaque(x) + 1; }

SHAPES(plain_c, , , )
SHAPES(c_api, nvtxRangePushA("range"), nvtxRangePop(), nvtxMarkA("mark"))
SHAPES(hpp, NVTX3_FUNC_RANGE(), , nvtx3::mark("mark"))
SHAPES(roctx_c, roctx_push("range"), roctx_pop(), )
}
