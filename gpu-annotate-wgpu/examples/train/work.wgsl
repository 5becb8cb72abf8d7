// Stands for any kernel: its time is in proportion to the number of workgroups.
@group(0) @binding(0) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var value = values[id.x];
    for (var round = 0; round < 4000; round++) {
        value = fract(value * 1.7 + 0.3);
    }
    values[id.x] = value;
}
