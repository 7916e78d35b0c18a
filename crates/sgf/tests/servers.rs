//! The servers' own formats, against the same games in SGF.

use kosumi_sgf::{Record, read};

const GIB: &str = "\\HS\n\\[GAMEBLACKNAME=石下(2段)\\]\n\\[GAMEWHITENAME=Heron (3D)\\]\n\
    \\[GAMEDATE=2016- 3-26-17-29-25\\]\n\
    \\[GAMEINFOMAIN=GBKIND:3,GRLT:1,ZIPSU:115,DUM:0,GONGJE:5,TCNT:3\\]\n\\HE\n\\GS\n2 1 0\n4 0 &4\n\
    INI 0 1 3 &4 some words\nSTO 0 2 2 15 15 \nSKI 0 3\nSTO 0 4 2 0 18\n\\GE\n";
const NGF: &str = "Rated game\n19\nHeron       3D\n石下   2段\nexample.org\n3\n0\n0.5\n20160326 [17:29]\n5\n\
    White wins by 11.5 points\n3\nPMABWQQQQ\nPMACBAAAA\nPMADWBTTB\n";
const UGF: &str = "[Header]\nVer=UGF3,200\nCrypt=0,PLAIN_UGF_FILE\nDate=2016/03/26,17:29:25\nSize=19\n\
    Hdcp=3,0.50\nWinner=W,11.50\nCoordinateType=IGS\nPlayerB=石下,2段,,\nPlayerW=Heron,3D,,\n[Data]\n\
    DD,B1,0,0\nPP,B1,0,0\nDP,B1,0,0\nPD,W1,1,0\nYA,B1,2,0\nAA,W1,3,0\n[ReviewNode]\nNODE,1,0,0,0\n";
const SGF: &str = "(;SZ[19]HA[3]KM[0.5]RE[W+11.5]DT[2016-03-26]PB[石下]BR[2段]PW[Heron]WR[3D]\
    AB[dp][pd][dd];W[pp];B[];W[as])";

fn only(bytes: &[u8]) -> Record {
    let [record] = <[Record; 1]>::try_from(read(bytes).unwrap()).unwrap();
    record
}

#[test]
fn each_format_gives_the_same_game_however_it_was_saved() {
    let expected = only(SGF.as_bytes());
    for text in [GIB, NGF, UGF] {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [
            text.into(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("\u{feff}\n{text}\n\n").into_bytes(),
            text.trim_end().into(),
            utf16,
        ] {
            assert_eq!(only(&bytes), expected, "{}", String::from_utf8_lossy(&bytes));
        }
        assert!(only(&encoding_rs::GBK.encode(text).0).is_same_game(&expected));
    }
}

#[test]
fn a_broadcast_has_a_header_of_its_own() {
    let text = "GI十段战\nGI甲 初段\nGI乙 五段\nGI\nGI\nGI2006-9-5\nGI19\nGI0\nGI0\nGI6\nGI2\nPMABBREER\nPMACWEEEE\nGI1\n";
    assert_eq!(only(text.as_bytes()), only(b"(;KM[6.5]DT[2006-09-05];B[qd];W[dd])"));
}

#[test]
fn damage_is_named_with_its_line() {
    for (text, phrases) in [
        (GIB.replace("0 18", "0 19"), ["line 13", "off the board"]),
        (GIB.replace("0 18", "15 15"), ["line 13", "occupied"]),
        (GIB.replace("2 15 15", "2 15"), ["line 11", "is not a move"]),
        (GIB.replace("\\GE\n", ""), ["line 13", "end of file"]),
        (GIB.replace("INI 0 1 3", "INI 0 1 30"), ["line 10", "handicap"]),
        (NGF.replace("\n19\n", "\n21\n"), ["line 2", "board size"]),
        (NGF.replace("\n3\nPM", "\n30\nPM"), ["line 15", "end of file"]),
        (NGF.replace("PMADW", "PMADé"), ["line 15", "is not a move"]),
        (UGF.replace("Crypt=0", "Crypt=1"), ["line 3", "unencrypted"]),
        (UGF.replace("PD,W1", "PD,X1"), ["line 15", "is not a move"]),
        (UGF.replace("[Data]", "[Other]"), ["line 19", "end of file"]),
    ] {
        let message = read(text.as_bytes()).unwrap_err().to_string();
        assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
    }
}

#[test]
fn no_cut_or_changed_byte_makes_a_reader_panic() {
    for text in [GIB, NGF, UGF] {
        let bytes = text.as_bytes();
        let mut refused = 0;
        for place in 0..bytes.len() {
            refused += usize::from(read(&bytes[..place]).is_err());
            for byte in [b'\n', b'9', b'Z', 0xe9] {
                refused += usize::from(
                    read(&[&bytes[..place], &[byte], &bytes[place + 1..]].concat()).is_err(),
                );
            }
        }
        assert!(refused > bytes.len());
    }
}

#[test]
fn a_bare_tree_and_a_play_through_keep_the_game() {
    let text = b"(;SZ[5:4]KM[1.5]RU[Chinese]RE[B+R]C[gone]AB[aa]PL[W];W[ba];W[ab];AE[ba]AB[cc];B[];W[dd];AW[ec])";
    let record = only(text);
    let bare = record.to_bare_tree().to_string();
    assert!(only(bare.as_bytes()).is_same_game(&record) && !bare.contains("gone"), "{bare}");
    assert!(!only(bare.replace("B+R", "W+R").as_bytes()).is_same_game(&record));

    let rules = record.rules().unwrap();
    let mut turn = 0;
    let compare = |game: &kosumi_rules::Game, _| {
        let replayed = record.game(turn, rules).unwrap();
        assert_eq!(
            (game.board(), game.to_move()),
            (replayed.board(), replayed.to_move()),
            "{turn}"
        );
        turn += 1;
    };
    record.play_through(rules, compare).unwrap();
    assert_eq!(turn, 4);
}
