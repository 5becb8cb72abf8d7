//! The CUDA driver's functions. `queries` answers the library's questions in every mode. The rest
//! simulates a GPU for the tests that decide at run time what to launch, which no log can serve.

mod calls;
mod device;
mod queries;
mod work;
