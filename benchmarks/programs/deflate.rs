//! Compresses and decompresses parts of its own executable with an annotated copy of miniz_oxide.

use gpu_annotate::scope;
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};

fn main() {
    let bytes = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    for piece in bytes.chunks_exact(12_000).cycle().take(40) {
        scope!("piece");
        let packed = {
            scope!("pack");
            compress_to_vec(piece, 6)
        };
        assert!(decompress_to_vec(&packed).unwrap() == piece);
    }
}
