//! Problems as collections and test suites write them.

use kosumi_data::{Observer, load_problems};

/// Each problem in some `files` as its name and its answers, and what was said of them.
fn load(files: &[(&str, &str)]) -> (Vec<String>, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        kosumi_store::Store::at(folder.path()).put(name, text.as_bytes()).unwrap();
    }
    let said = std::cell::RefCell::new(String::new());
    let observer =
        Observer { notice: &|text| said.borrow_mut().push_str(text), ..Observer::NOBODY };
    let describe = |problem: &kosumi_data::Problem| {
        let answers: Vec<_> = problem.answers().map(|mv| problem.move_name(mv)).collect();
        let name = problem.name.rsplit(['/', '\\']).next().unwrap();
        format!("{name} {}", answers.join(" "))
    };
    (load_problems(folder.path(), observer).unwrap().iter().map(describe).collect(), said.take())
}

#[test]
fn every_usual_way_to_mark_variations_is_understood() {
    for (variations, answers) in [
        ("(;B[aa];W[ba];B[ab]C[Well done. RIGHT])(;B[ba])", "A3"),
        ("(;B[aa]C[Wrong])(;B[ba]C[Correct!])(;B[ab]N[正解])", "B3 A2"),
        ("(;B[aa]BM[1];W[ba]TE[1])(;B[ba]TE[1])", "B3"),
        ("(;B[aa]WV[])(;B[ba];W[aa]C[Incorrect, alas])(;B[ab])", "A2"),
        (";C[White to play];W[aa](;B[ba];W[ab]C[solved])(;B[ab]C[RIGHT])", "A3"),
        (
            "(;B[aa]C[Wrong. Not RIGHT])(;B[ba]C[Right side dies])(;B[ab]C[Black lives. Correct.])",
            "A2",
        ),
        ("(;B[aa];W[ba]BM[1]C[Wrong reply];B[ab]C[RIGHT])(;B[ba];W[aa]TE[1])", "A3"),
        ("(;C[Right!];B[ba])(;B[aa])", "B3"),
        ("(;B[aa]C[不正解])(;B[]C[정답])", "pass"),
    ] {
        let text = format!("(;SZ[3]AB[cc]AW[bc]C[Find the right move]{variations})");
        assert_eq!(load(&[("p.sgf", &text)]).0, [format!("p.sgf {answers}")], "{variations}");
    }
}

#[test]
fn games_with_comments_and_positions_without_answers_are_no_problems() {
    let games = "(;SZ[9];B[ee]C[Right, as ever]TE[1])(;SZ[9]HA[2]AB[cc][gg];W[ee]C[Correct])(;SZ[9]AB[aa];W[ee])";
    assert_eq!(load(&[("games.sgf", games), ("cut.sgf", "(;B[")]), (Vec::new(), String::new()));

    let (found, said) =
        load(&[("games.sgf", games), ("cut.sgf", "(;B["), ("p.sgf", "(;SZ[3]AB[cc];B[aa]TE[1])")]);
    assert!(found.len() == 1 && said.contains("cut.sgf") && said.contains("left out: 3"), "{said}");
}

#[test]
fn a_regression_file_gives_its_requests_for_moves() {
    let suite = "# A comment.\r\nloadsgf games/g.sgf 2\r\n10 reg_genmove white\r\n#? [A[12]|pass]*\r\n\
        20 dragon_status B2\r\n#? [alive]\r\n\
        30 restricted_genmove black A1 C3\r\n#? [!(A.|B.|C[12]|PASS)]\r\n\
        loadsgf games/missing.sgf\r\n40 reg_genmove black\r\n#? [A1]\r\n\
        boardsize 2\r\nplay black A1\r\nwhite B2\r\n50 genmove b\r\n#? [B1]\r\n60 genmove b\r\n#? [Z9]\r\n";
    let (found, said) = load(&[("s.tst", suite), ("games/g.sgf", "(;SZ[3];B[bb];W[aa])")]);
    assert_eq!(found, ["s.tst: test 10 A2 A1 pass", "s.tst: test 30 C3", "s.tst: test 50 B1"]);
    for phrase in
        ["line 9", "missing.sgf", "line 10: its position", "line 18: its answer names no move"]
    {
        assert!(said.contains(phrase), "{phrase}: {said}");
    }
}

#[test]
fn one_problem_does_not_turn_a_collection_of_games_into_problems() {
    let games = "(;SZ[9]RE[B+R];B[ee])(;SZ[9]RE[W+R];B[dd])(;SZ[3]AB[cc];B[aa]TE[1])";
    assert_eq!(load(&[("games.sgf", games)]), (Vec::new(), String::new()));
}

#[test]
fn a_regression_file_may_place_a_handicap() {
    let suite = "boardsize 9\nfixed_handicap 2\nwhite C3\n1 genmove w\n#? [A1]\n";
    assert!(load(&[("s.tst", &suite.replace("C3", "C4"))]).0.len() == 1);
    assert!(load(&[("s.tst", suite)]).1.contains("line 3"), "C3 has a handicap stone");
}
