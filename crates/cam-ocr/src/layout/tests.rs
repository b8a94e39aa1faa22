use super::{Fragment, arrange};
use crate::rect::Rect;

const CELL: usize = 8;

/// Lays out pieces that are given by their column, their top edge in pixels and their text.
fn check(pieces: &[(usize, usize, &str)], expected: &[&str]) {
    let fragments = pieces.iter().rev().map(|&(column, top, text)| Fragment {
        text: text.to_owned(),
        rect: Rect::new(column * CELL + 1, top, text.len() * CELL - 2, 16),
    });
    let lines = arrange(fragments.collect());
    let texts: Vec<_> = lines.iter().map(|line| line.text.as_str()).collect();
    assert_eq!(texts, expected);
}

#[test]
fn a_picture_without_text_has_no_lines() {
    check(&[], &[]);
}

#[test]
fn short_lines_of_code_are_not_taken_for_a_pane() {
    check(
        &[
            (0, 0, "["),
            (8, 20, "\"first\""),
            (0, 40, "],["),
            (8, 60, "\"second\""),
            (0, 80, "],["),
            (8, 100, "\"third\""),
        ],
        &[
            "[",
            "        \"first\"",
            "],[",
            "        \"second\"",
            "],[",
            "        \"third\"",
        ],
    );
}

#[test]
fn a_sidebar_is_read_before_the_code_beside_it() {
    check(
        &[
            (0, 0, "A title that spans both of the panes"),
            (0, 30, "main.rs"),
            (0, 58, "lib.rs"),
            (0, 86, "tests.rs"),
            (20, 30, "fn main() {"),
            (24, 50, "if ready {"),
            (28, 70, "start();"),
            (24, 90, "}"),
        ],
        &[
            "A title that spans both of the panes",
            "main.rs",
            "lib.rs",
            "tests.rs",
            "fn main() {",
            "    if ready {",
            "        start();",
            "    }",
        ],
    );
}

#[test]
fn the_rows_of_a_table_stay_whole() {
    check(
        &[
            (0, 0, "apples"),
            (12, 0, "3"),
            (0, 20, "cherries"),
            (12, 20, "40"),
            (0, 40, "plums"),
            (12, 40, "5"),
        ],
        &["apples      3", "cherries    40", "plums       5"],
    );
}

#[test]
fn columns_of_prose_are_read_one_after_the_other() {
    let lines = ["a", "b", "c", "d", "e", "f"].map(|letter| letter.repeat(45));
    let place = |index: usize| (index / 3 * 50, index % 3 * 20, lines[index].as_str());
    let pieces: Vec<_> = (0..lines.len()).map(place).collect();
    check(&pieces, &lines.each_ref().map(String::as_str));
}

#[test]
fn deep_indentation_beside_a_sidebar_does_not_cut_the_code_in_two() {
    let sidebar = [(0, 28, "main.rs"), (0, 56, "lib.rs"), (0, 84, "tests.rs")];
    let code = [
        (16, 0, "call("),
        (40, 20, "a,"),
        (40, 40, "b,"),
        (40, 60, "c,"),
        (40, 80, "d,"),
        (16, 100, ");"),
    ];
    let lines = code.map(|(column, _, text)| " ".repeat(column - 16) + text);
    let mut expected = vec!["main.rs", "lib.rs", "tests.rs"];
    expected.extend(lines.iter().map(String::as_str));
    check(&[&sidebar[..], &code].concat(), &expected);
}
