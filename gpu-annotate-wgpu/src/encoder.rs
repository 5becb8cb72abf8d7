//! An encoder that times its passes and scopes.

use crate::scopes::Scopes;
use crate::timestamps::Timestamps;
use gpu_annotate::ENABLED;
use std::fmt::{self, Debug, Display};
use std::ops::{Deref, DerefMut};

/// A `wgpu::CommandEncoder` whose passes are timed. It has all of that type's methods.
///
/// A function that takes `&mut wgpu::CommandEncoder` accepts it too, but the passes that it begins
/// are timed only as a part of a [`scope`](Self::scope).
pub struct CommandEncoder {
    pub(crate) plain: wgpu::CommandEncoder,
    /// This is `None` in an off build.
    pub(crate) timestamps: Option<Timestamps>,
    pub(crate) scopes: Scopes,
}

/// Finished commands, for [`Timer::submit`](crate::Timer::submit). A plain `wgpu::CommandBuffer`
/// converts into one.
pub struct CommandBuffer {
    pub(crate) plain: wgpu::CommandBuffer,
    pub(crate) timestamps: Option<Timestamps>,
}

/// A named part of an encoder, which ends when this is dropped. It derefs to the encoder.
#[derive(Debug)]
#[must_use = "the scope ends when this is dropped"]
pub struct Scope<'a> {
    encoder: &'a mut CommandEncoder,
    is_recorded: bool,
}

impl CommandEncoder {
    /// Begins a compute pass, which is timed under its label.
    #[inline]
    pub fn begin_compute_pass(
        &mut self,
        descriptor: &wgpu::ComputePassDescriptor<'_>,
    ) -> wgpu::ComputePass<'_> {
        self.encode_pending_scopes();
        let name = descriptor.label.unwrap_or("compute pass");
        let has_own = descriptor.timestamp_writes.is_some();
        match if_on(&mut self.timestamps).and_then(|all| all.for_pass(name, has_own)) {
            Some(queries) => begin_timed_compute_pass(&mut self.plain, descriptor, queries),
            None => self.plain.begin_compute_pass(descriptor),
        }
    }

    /// Begins a render pass, which is timed under its label.
    #[inline]
    pub fn begin_render_pass(
        &mut self,
        descriptor: &wgpu::RenderPassDescriptor<'_>,
    ) -> wgpu::RenderPass<'_> {
        self.encode_pending_scopes();
        let name = descriptor.label.unwrap_or("render pass");
        let has_own = descriptor.timestamp_writes.is_some();
        let queries = if_on(&mut self.timestamps).and_then(|all| all.for_pass(name, has_own));
        let Some((query_set, first)) = queries else {
            return self.plain.begin_render_pass(descriptor);
        };
        self.plain.begin_render_pass(&wgpu::RenderPassDescriptor {
            timestamp_writes: Some(wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
            ..descriptor.clone()
        })
    }

    /// Times everything that is encoded through the result: passes, copies and further scopes.
    ///
    /// A scope encodes nothing unless the recorder is recording. On a device without
    /// `TIMESTAMP_QUERY_INSIDE_ENCODERS`, it lasts from its first pass to its last.
    ///
    /// Do not record a scope on an encoder that uses `as_hal_mut`: wgpu panics if raw commands and its
    /// own share an encoder.
    #[inline]
    pub fn scope(&mut self, name: impl Display) -> Scope<'_> {
        let timestamps = if_on(&mut self.timestamps);
        let is_recorded = timestamps.is_some_and(|timestamps| self.scopes.begin(name, timestamps));
        Scope {
            encoder: self,
            is_recorded,
        }
    }

    /// Finishes the commands.
    #[inline]
    pub fn finish(mut self) -> CommandBuffer {
        if let Some(timestamps) = if_on(&mut self.timestamps) {
            self.scopes.finish(timestamps, &mut self.plain);
            if timestamps.resolves_in_own_encoder() {
                timestamps.resolve(&mut self.plain);
            }
        }
        CommandBuffer {
            plain: self.plain.finish(),
            timestamps: self.timestamps,
        }
    }

    #[inline]
    fn encode_pending_scopes(&mut self) {
        if let Some(timestamps) = if_on(&mut self.timestamps).filter(|_| self.scopes.has_pending())
        {
            self.scopes.encode_pending(timestamps, &mut self.plain);
        }
    }

    /// Adds an empty pass whose timestamps only calibrate the clock. It is not reported as work.
    pub(crate) fn read_clock(&mut self) {
        if let Some(queries) = if_on(&mut self.timestamps).and_then(Timestamps::for_calibration) {
            begin_timed_compute_pass(&mut self.plain, &Default::default(), queries);
        }
    }
}

/// Returns the timestamps, or a constant `None` in an off build so that the compiler removes all
/// timing.
#[inline]
fn if_on(timestamps: &mut Option<Timestamps>) -> Option<&mut Timestamps> {
    timestamps.as_mut().filter(|_| ENABLED)
}

fn begin_timed_compute_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    descriptor: &wgpu::ComputePassDescriptor<'_>,
    (query_set, first): (&wgpu::QuerySet, u32),
) -> wgpu::ComputePass<'a> {
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: descriptor.label,
        timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        }),
    })
}

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        if ENABLED && self.is_recorded {
            self.encoder.scopes.end();
        }
    }
}

impl From<wgpu::CommandBuffer> for CommandBuffer {
    #[inline]
    fn from(plain: wgpu::CommandBuffer) -> Self {
        let timestamps = None;
        Self { plain, timestamps }
    }
}

macro_rules! stands_for {
    ($type:ty, $field:ident: $target:ty) => {
        impl Deref for $type {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                &self.$field
            }
        }

        impl DerefMut for $type {
            #[inline]
            fn deref_mut(&mut self) -> &mut $target {
                &mut self.$field
            }
        }
    };
}
stands_for!(CommandBuffer, plain: wgpu::CommandBuffer);
stands_for!(Scope<'_>, encoder: CommandEncoder);

impl Deref for CommandEncoder {
    type Target = wgpu::CommandEncoder;

    #[inline]
    fn deref(&self) -> &wgpu::CommandEncoder {
        &self.plain
    }
}

impl DerefMut for CommandEncoder {
    #[inline]
    fn deref_mut(&mut self) -> &mut wgpu::CommandEncoder {
        self.encode_pending_scopes();
        &mut self.plain
    }
}

impl Debug for CommandEncoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(formatter)
    }
}

impl Debug for CommandBuffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(formatter)
    }
}
