//! From a file's bytes to its text.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::Reader;
use quick_xml::events::Event;

use super::limits;
use crate::Problem;

/// Decodes by the byte order mark, else by the declaration, else as UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    if bytes.len() > limits::FILE_BYTES {
        let cause = format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20);
        return Err(Problem::at_line(0, cause));
    }
    let (encoding, mark_bytes) = match (Encoding::for_bom(bytes), bytes) {
        (Some(found), _) => found,
        (None, [b'<', 0, ..]) => (UTF_16LE, 0),
        (None, [0, b'<', ..]) => (UTF_16BE, 0),
        (None, _) => (declared(bytes)?, 0),
    };
    let bytes = &bytes[mark_bytes..];
    encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
        let cause = format!("the text is not valid {}, the file's encoding", encoding.name());
        Problem::at_line(first_malformed_line(encoding, bytes), cause)
    })
}

fn declared(bytes: &[u8]) -> Result<&'static Encoding, Problem> {
    let end = bytes.iter().position(|&byte| byte == b'>').filter(|_| bytes.starts_with(b"<?xml"));
    let Some(Ok(head)) = end.map(|end| str::from_utf8(&bytes[..=end])) else { return Ok(UTF_8) };
    let Ok(Event::Decl(declaration)) = Reader::from_str(head).read_event() else {
        return Ok(UTF_8);
    };
    let Some(Ok(label)) = declaration.encoding() else { return Ok(UTF_8) };
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label.as_bytes())
        .map(Encoding::output_encoding)
        .ok_or_else(|| Problem::at_line(1, format!("the encoding \"{label}\" is not known")))
}

fn first_malformed_line(encoding: &'static Encoding, mut bytes: &[u8]) -> u32 {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut buffer = [0; 4096];
    let mut line = 1;
    loop {
        let (result, read, written) =
            decoder.decode_to_utf8_without_replacement(bytes, &mut buffer, true);
        line += super::tree::count_lines(&buffer[..written]);
        bytes = &bytes[read..];
        if result != DecoderResult::OutputFull {
            return line;
        }
    }
}
