//! Reads a log, which has one JSON object on each line. docs/gpu-check.md describes the format.

use std::io::Read;
use std::path::Path;

/// The fields of every kind of line. Those that a line lacks are zero or empty.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Line {
    pub t: u64,
    pub thread: u64,
    /// A callback's id, a range's id or a stream's handle.
    pub id: u64,
    /// A range's, a stream's or a kernel's name.
    pub name: String,

    pub range: Option<String>,

    pub domain: u32,
    pub call: Option<String>,
    pub exit: u8,
    pub correlation: u32,
    pub result: i32,
    pub symbol: Option<String>,
    pub address: u64,
    pub bytes: u64,

    pub graph: u32,
    pub exec: u32,
    pub node: u64,
    pub original: u64,
    #[serde(rename = "type")]
    pub node_type: i32,
    pub stream: u32,
    pub handle: u64,

    /// An activity record's bytes in hexadecimal.
    pub raw: String,
}

/// Reads a plain or gzipped log. The last line may be incomplete, as a killed program leaves it.
pub fn read(path: &Path) -> Result<Vec<Line>, String> {
    let mut bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        let unpacked = flate2::read::MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes);
        unpacked.map_err(|error| error.to_string())?;
    }
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(text.split_inclusive('\n')) {
        match serde_json::from_str::<Line>(text) {
            Ok(line) if line.t != 0 => lines.push(line),
            Ok(_) => return Err(format!("line {number} has no time `t`")),
            Err(_) if text.trim().is_empty() || !text.ends_with('\n') => {}
            Err(error) => return Err(format!("line {number} is not valid: {error}")),
        }
    }
    Ok(lines)
}

impl Line {
    /// Decodes the field `raw`. Returns `None` if it is not hexadecimal.
    pub fn raw_bytes(&self) -> Option<Vec<u8>> {
        let digit = |character: u8| Some(char::from(character).to_digit(16)? as u8);
        let pairs = self.raw.as_bytes().chunks_exact(2);
        pairs
            .map(|pair| Some(digit(pair[0])? << 4 | digit(pair[1])?))
            .collect()
    }
}
