//! Accepts the same option types as an on build, so that both report the same compile errors.

use core::fmt::Arguments;
use gpu_annotate_types::argument::{Category, Field, Number};
use gpu_annotate_types::color::Color;

pub struct Args(());

impl Args {
    #[inline(always)]
    pub fn name(&mut self, _: Arguments<'_>) {}
    #[inline(always)]
    pub fn color(&mut self, _: impl Into<Color>) {}
    #[inline(always)]
    pub fn category<K>(&mut self, _: impl Category<K>) {}
    #[inline(always)]
    pub fn payload(&mut self, _: impl Number) {}
    #[inline(always)]
    pub fn stream(&mut self, _: u64) {}
    #[inline(always)]
    pub fn flow(&mut self, _: u64) {}
    #[inline(always)]
    pub fn link(&mut self, _: u64) {}
    #[inline(always)]
    pub fn value<K>(&mut self, _: &(impl Field<K> + ?Sized)) {}
    #[inline(always)]
    pub fn field<K>(&mut self, _: &str, _: &(impl Field<K> + ?Sized)) {}
}
