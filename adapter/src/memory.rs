//! Where bytes go in a guest's memory, and where they come from. Nothing here can overrun it.

use std::borrow::Cow;
use std::ops::Range;

use crate::Options;
use crate::fault::Fault;
use crate::reply::Reply;

/// Longer than any message that a person would read.
const MAX_ABORT_BYTES: usize = 2048;

fn range(address: u32, length: usize) -> Option<Range<usize>> {
    let start = address as usize;
    Some(start..start.checked_add(length)?)
}

pub(crate) fn read(memory: &[u8], address: u32, length: usize) -> Option<&[u8]> {
    memory.get(range(address, length)?)
}

/// `from_utf8_lossy` alone reads byte by byte, which doubles the time of a large call.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Returns the length as the guest takes it; none, with nothing written, if the bytes do not fit.
pub(crate) fn write(memory: &mut [u8], address: u32, bytes: &[u8]) -> Option<i32> {
    let length = i32::try_from(bytes.len()).ok()?;
    memory.get_mut(range(address, bytes.len())?)?.copy_from_slice(bytes);
    Some(length)
}

/// The `resPtr` and `resMaxLen` of one `host_call`.
#[derive(Clone, Copy)]
pub(crate) struct ReplyBuffer {
    pub(crate) address: u32,
    claimed: usize,
}

impl ReplyBuffer {
    pub(crate) fn new(memory: &[u8], address: u32, length: i32) -> Option<Self> {
        let claimed = usize::try_from(length).ok()?;
        (address as usize <= memory.len()).then_some(Self { address, claimed })
    }

    /// A generous `resMaxLen` may reach past the memory's end, and the memory may have grown since.
    pub(crate) fn capacity(self, memory: &[u8]) -> usize {
        self.claimed.min(memory.len().saturating_sub(self.address as usize))
    }

    /// Writes the fullest form of the reply that fits, and returns its length.
    pub(crate) fn fill(self, memory: &mut [u8], reply: &Reply) -> Option<i32> {
        write(memory, self.address, &reply.fitted(self.capacity(memory))?)
    }
}

/// Gives the address and the length to call the entry with.
pub(crate) fn write_v1_input(
    memory: &mut [u8],
    input: &[u8],
    options: &Options<'_>,
) -> Result<(u32, i32), Fault> {
    let Options { input_offset, output_offset, .. } = *options;
    let end = if output_offset > input_offset { output_offset as usize } else { usize::MAX };
    let end = end.min(memory.len());
    let length = write(&mut memory[..end], input_offset, input).ok_or_else(|| {
        Fault::InputTooLarge(format!(
            "the input is {} bytes, but this ABI v1 plugin has room for {}; raise `outputOffset` in \
             its manifest, within its memory, or export `{}` and `{}` (ABI v2)",
            input.len(),
            end.saturating_sub(input_offset as usize),
            "chattree_allocate",
            "chattree_dispatch",
        ))
    })?;
    // Published plugins trim by reading the byte at `ptr + len - 1` even once `len` is 0, which
    // traps at address 0. So they get a copy of blank input, one byte past the original.
    let copy = length.cast_unsigned() + 1;
    let is_copied = input_offset == 0
        && input.trim_ascii().is_empty()
        && write(&mut memory[..end], copy, input).is_some();
    Ok((if is_copied { copy } else { input_offset }, length))
}

pub(crate) fn check_v2_input(input: &[u8], options: &Options<'_>) -> Result<i32, Fault> {
    let (length, limit) = (input.len(), options.max_payload_bytes);
    i32::try_from(length).ok().filter(|_| length <= limit).ok_or_else(|| {
        Fault::InputTooLarge(format!(
            "the input is {length} bytes, but the plugin takes {limit}; send less, or {}",
            options.payload_remedy
        ))
    })
}

pub(crate) fn read_v2_output(
    memory: &[u8],
    packed: i64,
    options: &Options<'_>,
) -> Result<String, Fault> {
    let (address, length, limit) =
        ((packed >> 32) as u32, packed as i32, options.max_payload_bytes);
    if usize::try_from(length).is_ok_and(|length| length > limit) {
        return Err(Fault::Abi(format!(
            "the plugin's output is {length} bytes, but its limit is {limit}; return less, or {}",
            options.payload_remedy
        )));
    }
    read_output(memory, address, length)
}

pub(crate) fn read_output(memory: &[u8], address: u32, length: i32) -> Result<String, Fault> {
    let bytes = match usize::try_from(length) {
        Ok(0) => Some(&[][..]),
        Ok(length) => read(memory, address, length),
        Err(_) => {
            return Err(Fault::Abi(format!(
                "the plugin returned the length {length}; it must return its output's length, or 0"
            )));
        }
    };
    bytes.map(|bytes| text(bytes).into_owned()).ok_or_else(|| {
        Fault::Abi(format!(
            "the plugin's output of {length} bytes at {address} is outside its {} bytes of memory; \
             check what it returns, and `outputOffset` in its manifest",
            memory.len()
        ))
    })
}

/// An AssemblyScript string: UTF-16, with its length in bytes just before it.
pub(crate) fn read_assemblyscript_string(memory: &[u8], address: u32) -> Option<String> {
    let length = read(memory, address.checked_sub(4)?, 4)?.try_into().ok()?;
    let length = (u32::from_le_bytes(length) as usize).min(MAX_ABORT_BYTES);
    let (units, _) = read(memory, address, length)?.as_chunks::<2>();
    let units: Vec<_> = units.iter().map(|unit| u16::from_le_bytes(*unit)).collect();
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::reply::success;

    static UTC: TimeZone = TimeZone::UTC;

    fn options(input_offset: u32, output_offset: u32) -> Options<'static> {
        Options {
            input_offset,
            output_offset,
            max_payload_bytes: 4,
            payload_remedy: "",
            time_zone: &UTC,
            add_date: false,
        }
    }

    #[test]
    fn v1_input_stops_short_of_the_output_area() {
        let mut memory = *b"........";
        assert_eq!(write_v1_input(&mut memory, b"abc", &options(1, 4)).unwrap(), (1, 3));
        let Err(Fault::InputTooLarge(message)) =
            write_v1_input(&mut memory, b"wxyz", &options(1, 4))
        else {
            panic!("four bytes fitted in three")
        };
        assert!(message.contains("outputOffset") && message.contains("ABI v2"));
        assert_eq!(&memory, b".abc....");
    }

    #[test]
    fn only_blank_v1_input_is_moved_away_from_address_zero() {
        let place = |input: &[u8], offset| {
            let mut memory = *b"........";
            let placed = write_v1_input(&mut memory, input, &options(offset, 8)).unwrap();
            (placed, String::from_utf8(memory.into()).unwrap())
        };
        assert_eq!(place(b"", 0), ((1, 0), "........".into()));
        assert_eq!(place(b" \n", 0), ((3, 2), " \n. \n...".into()));
        assert_eq!(place(b"a ", 0), ((0, 2), "a ......".into()));
        assert_eq!(place(b"", 4), ((4, 0), "........".into()));
    }

    #[test]
    fn v1_input_after_the_output_area_may_fill_the_memory() {
        assert!(write_v1_input(&mut [0; 8], b"abcd", &options(4, 0)).is_ok());
        assert!(write_v1_input(&mut [0; 8], b"abcde", &options(4, 0)).is_err());
    }

    #[test]
    fn v2_output_is_unpacked_and_checked() {
        let read = |packed| read_v2_output(b"01234567", packed, &options(0, 0));
        assert_eq!(read((2 << 32) | 4).unwrap(), "2345");
        assert_eq!(read(0).unwrap(), "");
        for packed in [5, (6 << 32) | 3, -1, (-1 << 32) | 1] {
            assert!(matches!(read(packed), Err(Fault::Abi(_))), "{packed:x}");
        }
    }

    #[test]
    fn reply_buffer_ends_with_the_memory() {
        let mut memory = [b'.'; 20];
        let buffer = ReplyBuffer::new(&memory, 2, 4096).unwrap();
        assert_eq!(buffer.fill(&mut memory, &success().reply()), Some(17));
        assert_eq!(&memory, br#"..{"success":false}."#);
        assert!(ReplyBuffer::new(&memory, 21, 1).is_none());
        assert!(ReplyBuffer::new(&memory, 0, -1).is_none());
    }

    #[test]
    fn abort_message_is_utf16_behind_its_length() {
        let memory = [4, 0, 0, 0, b'n', 0, 0xf3, 0];
        assert_eq!(read_assemblyscript_string(&memory, 4).unwrap(), "nó");
        assert_eq!(read_assemblyscript_string(&memory, 0), None);
        assert_eq!(read_assemblyscript_string(&memory, 8), None);
    }
}
