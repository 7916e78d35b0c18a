//! Which encoding a game's text is in.

use std::borrow::Cow;

use chardetng::EncodingDetector;
use encoding_rs::{
    BIG5, EUC_JP, EUC_KR, Encoding, GB18030, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE,
    WINDOWS_1252,
};

/// Turns UTF-16 into UTF-8. In every other encoding SGF's punctuation is plain ASCII.
pub(crate) fn without_utf16(bytes: &[u8]) -> Cow<'_, [u8]> {
    let encoding = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => return Cow::Borrowed(bytes),
    };
    Cow::Owned(encoding.decode_with_bom_removal(bytes).0.into_owned().into_bytes())
}

/// The encoding of a `game`, given its bytes and those of its `root` node.
///
/// Valid UTF-8 is UTF-8 whatever `CA` says, since editors convert a file and leave that alone.
pub(crate) fn of_game(game: &[u8], root: &[u8]) -> &'static Encoding {
    let (mut good, mut bad) = (0, 0);
    for chunk in game.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += chunk.invalid().len();
    }
    match declared(root) {
        _ if bad == 0 => UTF_8,
        Some(encoding) if encoding != UTF_8 => encoding,
        // Servers cut long names in the middle of a character.
        _ if good > bad => UTF_8,
        _ => guess(game),
    }
}

fn declared(root: &[u8]) -> Option<&'static Encoding> {
    let label = |piece: &[u8]| {
        let open = piece.iter().rposition(|&byte| byte == b'[')?;
        let name = piece[..open].trim_ascii_end();
        let name = &name
            [name.iter().rposition(|byte| !byte.is_ascii_alphabetic()).map_or(0, |at| at + 1)..];
        name.eq_ignore_ascii_case(b"CA")
            .then(|| String::from_utf8_lossy(&piece[open + 1..]).trim().to_ascii_lowercase())
    };
    let encoding = |label: String| match label.as_str() {
        "cp932" | "shiftjis" => Some(SHIFT_JIS),
        "cp936" => Some(GBK),
        "cp949" | "euckr" => Some(EUC_KR),
        "cp950" | "big-5" => Some(BIG5),
        label => {
            Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
        }
    };
    root.split(|&byte| byte == b']').filter_map(label).find_map(encoding)
}

/// Latin-1, as SGF prescribes, unless the text is plainly Chinese, Japanese or Korean.
fn guess(game: &[u8]) -> &'static Encoding {
    if !game.windows(6).any(|run| run.iter().filter(|byte| !byte.is_ascii()).count() >= 5) {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new();
    detector.feed(&game[..game.len().min(1 << 16)], false);
    let guess = detector.guess(None, false);
    if [SHIFT_JIS, EUC_JP, EUC_KR, GBK, BIG5].contains(&guess) { guess } else { WINDOWS_1252 }
}

/// Whether `byte` begins a character whose second byte may look like `\` or `]`.
pub(crate) fn hides_next_byte(encoding: &'static Encoding, byte: u8) -> bool {
    match byte {
        0x81..=0x9f | 0xe0..=0xfc if encoding == SHIFT_JIS => true,
        0x81..=0xfe => [GBK, GB18030, BIG5].contains(&encoding),
        _ => false,
    }
}
