//! Blanks the arguments and the environments of processes in a report.
//!
//! While it records, nsys lists every process that it can see, each with its arguments and its
//! environment. No option turns that off. Exports leave the two out, but the report itself has them.
//!
//! NVIDIA does not document the format. This is what its reports look like:
//!
//! - The file ends with a table of named sections, that table's offset, and [`END`].
//! - The section [`DATA`] has a tag, two protobuf messages, LZ4 blocks of events, one LZ4 block of
//!   strings, and further parts. Each message and each block comes after its length.
//! - The section [`OFFSETS`] says where the strings begin, and where some later parts do.
//!
//! A file that looks different is an error, and the caller should check that nsys reads the result.

use anyhow::{Context, Result, ensure};
use gpu_annotate_trace::wire::{Content, Message, Wire, take_message, take_varint};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

const END: &[u8] = b"U3w[END]";
const DATA: &str = "Raw Sampling Data";
const OFFSETS: &str = "Sampling Data Offsets";
const TAG_LENGTH: usize = 8;
const UNKNOWN: &str = "its layout is unknown";
/// No table or block is this large. It keeps a misread length from exhausting the memory.
const MOST_BYTES: u64 = 1 << 31;

// Field numbers. The table of sections, a block of events and a block of strings are each a list.
const ENTRY: u32 = 1;
const SECTION_NAME: u32 = 1;
const SECTION_OFFSET: u32 = 2;
const SECTION_LENGTH: u32 = 3;
const COMPRESSION: u32 = 1;
const STRINGS_OFFSET: u32 = 2;
const PROCESS_EVENT: u32 = 113;
const PROCESS_ARGUMENT: u32 = 9;

/// Writes a copy of the report in which the arguments and the environments are blanked.
pub fn redact(report: &Path, copy: &Path) -> Result<()> {
    let mut from = BufReader::new(File::open(report)?);
    let mut to = BufWriter::new(File::create(copy)?);
    let table = read_table(&mut from)?;
    let sections: Vec<_> = Message(&table).messages(ENTRY).collect();
    let extent = |section: Message<'_>| {
        let start = section.number(SECTION_OFFSET).unwrap_or(0);
        start..start.saturating_add(section.number(SECTION_LENGTH).unwrap_or(0))
    };
    let position = |name| {
        sections
            .iter()
            .position(|it| it.string(SECTION_NAME) == name)
    };
    let (data, offsets) = position(DATA).zip(position(OFFSETS)).context(UNKNOWN)?;
    let old_offsets = read_at(&mut from, extent(sections[offsets]))?;
    let old_offsets = Message(&old_offsets);
    ensure!(
        data < offsets && old_offsets.string(COMPRESSION) == "lz4",
        UNKNOWN
    );
    let strings_offset = old_offsets.number(STRINGS_OFFSET).context(UNKNOWN)?;
    let mut moved = Moved::default();

    to.write_all(&read_at(&mut from, 0..extent(sections[0]).start)?)?;
    let mut new_table = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let (old, start) = (extent(*section), to.stream_position()?);
        from.seek(SeekFrom::Start(old.start))?;
        let mut content = (&mut from).take(old.end - old.start);
        if index == data {
            moved = copy_data(&mut content, strings_offset, &mut to)?;
        } else if index == offsets {
            to.write_all(&with_numbers(old_offsets, |_, offset| {
                moved.new_offset(offset)
            })?)?;
        } else {
            io::copy(&mut content, &mut to)?;
        }
        let length = to.stream_position()? - start;
        let entry = with_numbers(*section, |field, old| match field {
            SECTION_OFFSET => Some(start),
            SECTION_LENGTH => Some(length),
            _ => Some(old),
        })?;
        new_table.message(ENTRY, |out| out.extend_from_slice(&entry));
    }
    let table_offset = to.stream_position()?;
    to.write_all(&[&new_table, &table_offset.to_le_bytes()[..], END].concat())?;
    Ok(to.flush()?)
}

/// Reads the table of sections.
fn read_table(file: &mut BufReader<File>) -> Result<Vec<u8>> {
    let length = file.seek(SeekFrom::End(0))?;
    let table_end = length.saturating_sub(8 + END.len() as u64);
    let trailer = read_at(file, table_end..length)?;
    let offset = trailer.strip_suffix(END).and_then(|it| it.try_into().ok());
    let table = read_at(
        file,
        u64::from_le_bytes(offset.context(UNKNOWN)?)..table_end,
    )?;
    let has_only_sections = Message(&table).fields().all(|(field, _)| field == ENTRY);
    ensure!(has_only_sections, UNKNOWN);
    Ok(table)
}

/// Where the strings and what follows them have moved. Each pair is an old and a new offset, counted
/// from the end of the tag.
#[derive(Default)]
struct Moved {
    strings: (u64, u64),
    rest: (u64, u64),
}

impl Moved {
    fn new_offset(&self, old: u64) -> Option<u64> {
        match old.checked_sub(self.rest.0) {
            Some(beyond) => self.rest.1.checked_add(beyond),
            None => (old == self.strings.0).then_some(self.strings.1),
        }
    }
}

/// Copies the section [`DATA`], whose blocks change their lengths.
fn copy_data(
    from: &mut io::Take<impl BufRead>,
    strings_offset: u64,
    to: &mut BufWriter<File>,
) -> Result<Moved> {
    to.write_all(&read_bytes(from, TAG_LENGTH as u64)?)?;
    let (length, start) = (from.limit(), to.stream_position()?);
    for _ in 0..2 {
        let length = read_varint(from)?;
        write_varints(to, &[length])?;
        to.write_all(&read_bytes(from, length)?)?;
    }
    while length - from.limit() < strings_offset {
        copy_block(from, to, arguments)?;
    }
    ensure!(length - from.limit() == strings_offset, UNKNOWN);
    let strings = (strings_offset, to.stream_position()? - start);
    copy_block(from, to, environments)?;
    let rest = (length - from.limit(), to.stream_position()? - start);
    io::copy(from, to)?;
    Ok(Moved { strings, rest })
}

/// Copies one LZ4 block, and blanks the private parts that `find` returns of its list.
fn copy_block(
    from: &mut impl BufRead,
    to: &mut impl Write,
    find: fn(Message<'_>) -> Vec<&[u8]>,
) -> Result<()> {
    let (packed_length, length) = (read_varint(from)?, read_varint(from)?);
    let mut packed = read_bytes(from, packed_length)?;
    ensure!(length < MOST_BYTES, UNKNOWN);
    let mut block = lz4_flex::decompress(&packed, length as usize).context(UNKNOWN)?;
    let mut rest = &block[..];
    let list = take_message(&mut rest).ok().filter(|_| rest.is_empty());
    let list = list.context(UNKNOWN)?;
    let range_of = |part: &[u8]| {
        let start = part.as_ptr().addr() - block.as_ptr().addr();
        start..start + part.len()
    };
    let private: Vec<_> = find(list).into_iter().map(range_of).collect();
    for (number, range) in private.iter().enumerate() {
        // Strings are known by their position, which equal ones might come to share.
        let blank = format!("{number}*").into_bytes().into_iter().cycle();
        let bytes = block[range.clone()].iter_mut();
        bytes.zip(blank).for_each(|(byte, blank)| *byte = blank);
    }
    if !private.is_empty() {
        packed = lz4_flex::compress(&block);
    }
    write_varints(to, &[packed.len() as u64, length])?;
    Ok(to.write_all(&packed)?)
}

fn arguments(events: Message<'_>) -> Vec<&[u8]> {
    let events = events.messages(ENTRY);
    let processes = events.filter_map(|event| event.message(PROCESS_EVENT));
    let arguments = processes.flat_map(|process| process.messages(PROCESS_ARGUMENT));
    arguments.map(|argument| argument.0).collect()
}

/// An environment is one string, with a NUL between its variables. No name of a range or a kernel
/// has a NUL.
fn environments(strings: Message<'_>) -> Vec<&[u8]> {
    let strings = strings.messages(ENTRY).map(|string| string.0);
    strings.filter(|string| string.contains(&0)).collect()
}

/// A copy of a message of numbers and strings, with the value that `change` gives each number.
fn with_numbers(message: Message<'_>, change: impl Fn(u32, u64) -> Option<u64>) -> Result<Vec<u8>> {
    let mut copy = Vec::new();
    for (field, content) in message.fields() {
        match content {
            Content::Number(old) => copy.number(field, change(field, old).context(UNKNOWN)?),
            Content::Bytes(bytes) => copy.message(field, |out| out.extend_from_slice(bytes)),
        }
    }
    Ok(copy)
}

fn read_at(file: &mut BufReader<File>, range: Range<u64>) -> Result<Vec<u8>> {
    file.seek(SeekFrom::Start(range.start))?;
    read_bytes(file, range.end.checked_sub(range.start).context(UNKNOWN)?)
}

fn read_bytes(from: &mut impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(length.min(MOST_BYTES)).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 == length, UNKNOWN);
    Ok(bytes)
}

fn read_varint(from: &mut impl BufRead) -> Result<u64> {
    let mut bytes = Vec::new();
    while bytes.len() < 10 && bytes.last().is_none_or(|byte| *byte >= 0x80) {
        bytes.extend(read_bytes(from, 1)?);
    }
    take_varint(&mut &bytes[..]).ok().context(UNKNOWN)
}

fn write_varints(to: &mut impl Write, numbers: &[u64]) -> io::Result<()> {
    let mut bytes = Vec::new();
    numbers.iter().for_each(|number| bytes.varint(*number));
    to.write_all(&bytes)
}
