//! Plain wgpu: a device with one compute pipeline.

use std::error::Error;

/// Maximum number of workgroups in one dispatch.
pub const MAX_GROUPS: u32 = 32_768;
const BYTES_PER_GROUP: u64 = 64 * 4;

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
}

impl Gpu {
    /// Opens the first Vulkan device, with the features that `choose` picks.
    pub fn open(choose: fn(&wgpu::Adapter) -> wgpu::Features) -> Result<Self, Box<dyn Error>> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .map_err(|_| "no Vulkan device; Debian's mesa-vulkan-drivers has one in software")?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features: choose(&adapter),
                ..Default::default()
            }))?;

        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("work.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let values = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(MAX_GROUPS) * BYTES_PER_GROUP,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: values.as_entire_binding(),
            }],
        });
        Ok(Self {
            device,
            queue,
            pipeline,
            bindings,
        })
    }

    /// Fills a pass with work whose time is in proportion to `groups`.
    pub fn dispatch(&self, pass: &mut wgpu::ComputePass<'_>, groups: u32) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(groups, 1, 1);
    }

    /// Waits for all that was submitted.
    pub fn wait(&self) {
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .expect("the device is lost");
    }
}

pub fn labelled(label: &str) -> wgpu::ComputePassDescriptor<'_> {
    wgpu::ComputePassDescriptor {
        label: Some(label),
        timestamp_writes: None,
    }
}
