//! Prints the recorder's figures for a test to read.

/// Prints `name=nanoseconds` with the device time of each range.
pub fn print_device_times() {
    for row in gpu_annotate::summary().rows() {
        println!("{}={}", row.name(), row.device_time.as_nanos());
    }
}
