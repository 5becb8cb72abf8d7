//! A library that annotates and enables nothing.
#![no_std]

#[deny(unexpected_cfgs)]
#[gpu_annotate::range]
pub fn tiny(n: u32) -> u32 { n + 1 }
