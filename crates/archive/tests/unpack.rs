//! Archives of every kind, whole, damaged and oversized.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use kosumi_archive::{UnpackError, Unpacker, has_suffix};

type Found = Vec<(String, Result<Vec<u8>, UnpackError>)>;

const FILES: [(&str, &[u8]); 5] = [
    ("./games/a.sgf", b"first"),
    ("README", b"not a game"),
    ("__MACOSX/games/._a.sgf", b"a resource fork"),
    ("games/B.SGF", b"second"),
    ("games/c.sgf", b"third"),
];

fn unpack(name: &str, bytes: &[u8]) -> Found {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let mut found = Vec::new();
    let unpacker = Unpacker { largest: 1 << 20, is_wanted: &|name| has_suffix(name, &["sgf"]) };
    unpacker.unpack(&path, &mut |member| {
        let name = member.name.strip_prefix(folder.path()).unwrap();
        found.push((name.to_string_lossy().replace('\\', "/"), member.contents));
        ControlFlow::Continue(())
    });
    found
}

fn games_in(archive: &str) -> Found {
    let games = [("a.sgf", "first"), ("B.SGF", "second"), ("c.sgf", "third")];
    games.map(|(name, text)| (format!("{archive}/games/{name}"), Ok(text.into()))).into()
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in files {
        let (mut entry, settings) = archive.new_file(*name).start().unwrap();
        let mut contents = settings.wrap(&mut entry);
        contents.write_all(bytes).unwrap();
        let (_, summary) = contents.finish().unwrap();
        entry.finish(summary).unwrap();
    }
    archive.finish().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn every_kind_of_archive_gives_the_same_members() {
    let plain = tar(&FILES);
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(&plain).unwrap();
    let mut xz =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
    xz.write_all(&plain).unwrap();
    for (name, bytes) in [
        ("x.zip", zip(&FILES)),
        ("x.tar", plain.clone()),
        ("x.tgz", gzip(&plain)),
        ("two-streams.tar.gz", [gzip(&plain[..700]), gzip(&plain[700..])].concat()),
        ("x.tar.bz2", bzip2.finish().unwrap()),
        ("x.tar.xz", xz.finish().unwrap()),
        ("x.tar.zst", zstd::encode_all(&plain[..], 1).unwrap()),
        ("misnamed.sgf", zip(&FILES)),
    ] {
        assert_eq!(unpack(name, &bytes), games_in(name));
    }
}

#[test]
fn plain_files_packed_files_and_inner_archives_are_read() {
    assert_eq!(unpack("any.name", b"text"), [("any.name".into(), Ok(b"text".into()))]);
    assert_eq!(unpack("a.sgf.gz", &gzip(b"text")), [("a.sgf.gz".into(), Ok(b"text".into()))]);
    assert_eq!(unpack("x.tar", &tar(&[("1.zip", &zip(&FILES))])), games_in("x.tar/1.zip"));
    assert!(unpack("empty.zip", &zip(&[])).is_empty());
    assert_eq!(unpack("x.rar", b"Rar!\x1a\x07")[0].1, Err(UnpackError::Method("RAR".into())));
    let rows = zip(&FILES);
    assert_eq!(unpack("rows.npz", &rows), [("rows.npz".into(), Ok(rows))]);
    assert!(
        has_suffix(Path::new("a.SGF.gz"), &["sgf"]) && !has_suffix(Path::new("a.gz"), &["sgf"])
    );
}

#[test]
fn a_damaged_member_costs_only_itself() {
    let mut bytes = zip(&FILES);
    let place = bytes.windows(6).position(|window| window == b"second").unwrap();
    bytes[place] = b'S';
    let found = unpack("x.zip", &bytes);
    let whole = games_in("x.zip");
    assert_eq!([&found[0], &found[2]], [&whole[0], &whole[2]]);
    assert!(
        found[1].0 == whole[1].0
            && found[1].1.as_ref().unwrap_err().to_string().contains("damaged")
    );
}

#[test]
fn an_archive_that_is_cut_short_says_so_after_its_whole_members() {
    let bytes = gzip(&tar(&FILES));
    let found = unpack("x.tgz", &bytes[..bytes.len() - 4]);
    assert_eq!(found[..3], games_in("x.tgz"));
    assert!(matches!(&found[3], (name, Err(UnpackError::Unreadable(_))) if name == "x.tgz"));
    let bytes = zip(&FILES);
    assert!(matches!(unpack("x.zip", &bytes[..bytes.len() - 30])[..], [(_, Err(_))]));
}

#[test]
fn the_limits_hold() {
    let large = vec![0; 2 << 20];
    let found = unpack("x.tgz", &gzip(&tar(&[("a.sgf", &large), ("b.sgf", b"small")])));
    assert_eq!(found[0].1, Err(UnpackError::TooLarge(1 << 20)));
    assert_eq!(found[1].1, Ok(b"small".into()));

    let deep = (0..8).fold(b"text".to_vec(), |inner, _| gzip(&inner));
    assert_eq!(unpack("a.sgf.gz", &deep)[0].1, Err(UnpackError::TooDeep));

    let mut header = tar::Header::new_gnu();
    header.set_path("endless.txt").unwrap();
    header.set_size(1 << 40);
    header.set_cksum();
    let zeros = zstd::encode_all(&vec![0; 64 << 20][..], 1).unwrap();
    let bomb = [zstd::encode_all(&header.as_bytes()[..], 1).unwrap(), zeros.repeat(100)].concat();
    assert_eq!(unpack("x.tar.zst", &bomb), [("x.tar.zst".into(), Err(UnpackError::TooMuch))]);
}
