//! The attributes of a mark or a range: its name, colour, category and payload.

use super::abi::{self, EventAttributes};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::num::NonZeroUsize;

/// A registered string's handle. It is never null, since nsys would show an unrelated string for
/// that.
#[derive(Clone, Copy)]
pub struct Text(pub(super) NonZeroUsize);

impl Text {
    /// Returns the handle as a number, or 0 for `None`.
    pub fn to_bits(text: Option<Self>) -> u64 {
        text.map_or(0, |text| text.0.get() as u64)
    }

    /// Restores a handle from a number.
    ///
    /// # Safety
    /// `bits` must come from [`Self::to_bits`].
    pub unsafe fn from_bits(bits: u64) -> Option<Self> {
        NonZeroUsize::new(bits as usize).map(Self)
    }
}

/// An event's name.
#[derive(Clone, Copy)]
pub enum Message<'a> {
    /// A string that the tool copies at each call.
    Narrow(&'a CStr),
    /// A string that was registered with the tool earlier.
    Registered(Text),
}

/// One part of a structured payload: a schema's id, and the bytes that it describes.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Blob<'a>(abi::PayloadData, PhantomData<&'a [u8]>);

impl<'a> Blob<'a> {
    /// Pairs bytes with their schema.
    ///
    /// # Safety
    /// `bytes` must have the layout that `schema` was registered with.
    #[inline]
    pub unsafe fn new(schema: u64, bytes: &'a [u8]) -> Self {
        Self(
            abi::PayloadData {
                schema,
                size: bytes.len(),
                data: bytes.as_ptr() as usize,
            },
            PhantomData,
        )
    }
}

/// An event's payload: a single number, or structured data.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants name their types")]
pub enum Payload<'a> {
    None,
    U64(u64),
    I64(i64),
    F64(f64),
    Blobs(&'a [Blob<'a>]),
}

/// An event's attributes, ready to send.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(pub(super) EventAttributes, PhantomData<&'a ()>);

impl<'a> Attributes<'a> {
    /// Creates the attributes. A `color` or `category` of 0 means none.
    #[inline]
    pub fn new(message: Message<'a>, color: u32, category: u32, payload: Payload<'a>) -> Self {
        let attributes = EventAttributes {
            version: abi::VERSION,
            size: size_of::<EventAttributes>() as u16,
            category,
            color_type: 0,
            color: 0,
            payload_type: 0,
            blob_count: 0,
            payload: 0,
            message_type: 0,
            message: 0,
        };
        let mut event = Self(attributes, PhantomData);
        event.set_message(message);
        event.set_color(color);
        event.set_payload(payload);
        event
    }

    /// Replaces the name.
    #[inline]
    pub fn set_message(&mut self, message: Message<'a>) {
        (self.0.message_type, self.0.message) = match message {
            Message::Narrow(text) => (abi::MESSAGE_NARROW, text.as_ptr() as usize),
            Message::Registered(text) => (abi::MESSAGE_REGISTERED, text.0.get()),
        };
    }

    /// Replaces the colour. The value 0 means none.
    #[inline]
    pub fn set_color(&mut self, argb: u32) {
        self.0.color_type = if argb == 0 { 0 } else { abi::COLOR_ARGB };
        self.0.color = argb;
    }

    /// Replaces the payload.
    #[inline]
    pub fn set_payload(&mut self, payload: Payload<'a>) {
        (self.0.payload_type, self.0.blob_count, self.0.payload) = match payload {
            Payload::None => (0, 0, 0),
            Payload::U64(value) => (abi::PAYLOAD_U64, 0, value),
            Payload::I64(value) => (abi::PAYLOAD_I64, 0, value as u64),
            Payload::F64(value) => (abi::PAYLOAD_F64, 0, value.to_bits()),
            Payload::Blobs(blobs) => (
                abi::PAYLOAD_BLOBS,
                blobs.len() as i32,
                blobs.as_ptr() as u64,
            ),
        };
    }
}
