#[cfg_attr(annotate, gpu_annotate::range)]
pub fn typing(v: Vec<u8>) { v. }
