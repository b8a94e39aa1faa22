//! The notes and requests that models really write, and what is made of them.

use cam_core::notes::{self, NoteEdit, NoteTooLong, StoredNote};

#[test]
fn a_request_for_an_image_is_known_as_models_phrase_it() {
    let cases: [(&str, &[u32]); 23] = [
        ("need IMG-004", &[4]),
        ("I need **IMG-004** and `IMG-12` to compare them.", &[4, 12]),
        ("Could you re-attach IMG-002? IMG-001 was fine.", &[2]),
        (
            "Please restore these:\n\n- IMG-003\n- IMG-001\n\nIMG-009 stays.",
            &[1, 3],
        ),
        ("IMG-007 is needed for that.", &[7]),
        ("I'd have to see PDF-002 again.", &[2]),
        ("我需要IMG-005才能回答。", &[5]),
        ("请重新勾选 IMG-006。", &[6]),
        ("I don't need IMG-004 any more.", &[]),
        ("不需要 IMG-004。", &[]),
        ("I need to fix the padding that IMG-001 shows.", &[]),
        ("We need to make the header in IMG-002 smaller.", &[]),
        ("I need more contrast than IMG-001 has.", &[]),
        ("I'll restore the layout that IMG-001 shows.", &[]),
        ("More padding is needed around the logo in IMG-001.", &[]),
        ("我需要修复 IMG-001 里的间距。", &[]),
        ("I need to see IMG-001 again.", &[1]),
        ("I need to take another look at IMG-003.", &[3]),
        ("To fix the padding, I need the mock-up (IMG-002).", &[2]),
        ("我需要再看一下 IMG-005。", &[5]),
        ("IMG-003 needs more contrast.", &[]),
        ("You need to brighten IMG-003.", &[]),
        ("[//]: # (cam IMG-001 feedback: I need IMG-001 darker)", &[]),
    ];
    for (reply, numbers) in cases {
        assert_eq!(
            notes::needed_ids(reply)
                .iter()
                .map(|id| id.number)
                .collect::<Vec<_>>(),
            numbers,
            "{reply}"
        );
    }
}

#[test]
fn the_first_note_wins_until_corrected_and_the_users_wins_for_good() {
    let mut stored = StoredNote::default();
    let apply = |stored: &mut StoredNote, line: &str| {
        notes::note_lines(&format!("Hello.\r\n[//]: # (cam IMG-001 {line})\r\n"))
            .iter()
            .for_each(|line| stored.apply(line));
        let note = stored.note.clone().unwrap();
        format!(
            "{}/{}/{}/{}",
            note.kind.unwrap(),
            note.name.unwrap_or_default(),
            note.text,
            note.feedback.join("+")
        )
    };
    assert_eq!(
        apply(&mut stored, "character: Mira | red coat"),
        "character/Mira/red coat/"
    );
    assert_eq!(
        apply(&mut stored, "place: harbour | fog"),
        "character/Mira/red coat/"
    );
    apply(&mut stored, "feedback: best face");
    assert_eq!(
        apply(&mut stored, "feedback: best face"),
        "character/Mira/red coat/best face"
    );
    assert_eq!(
        apply(&mut stored, "Corrected：蓝色外套"),
        "character/Mira/蓝色外套/best face"
    );
    stored.edit(&NoteEdit::new("my own words", None, None).unwrap());
    assert_eq!(
        apply(&mut stored, "corrected other: x | y"),
        "character/Mira/my own words/best face"
    );
    assert_eq!(
        notes::note_lines("[//]: # (cam IMG-020~IMG-034 screen: checkout)")[0]
            .ids
            .len(),
        15
    );
}

#[test]
fn the_users_note_is_kept_whole_or_refused_and_an_empty_one_keeps_the_feedback() {
    let mut stored = StoredNote::default();
    let reply = "[//]: # (cam IMG-001 character: Mira | red coat)
        [//]: # (cam IMG-001 feedback: best face)";
    for line in notes::note_lines(reply) {
        stored.apply(&line);
    }
    let long = "雨".repeat(2000);
    stored.edit(&NoteEdit::new(&long, Some("Mara"), None).unwrap());
    let note = stored.note.clone().unwrap();
    assert_eq!(note.text, long);
    assert_eq!(note.name.unwrap(), "Mara");
    let too_long = NoteEdit::new(&"a".repeat(2001), None, None);
    assert_eq!(too_long.unwrap_err(), NoteTooLong::Characters(2000));

    stored.edit(&NoteEdit::new("", None, None).unwrap());
    let note = stored.note.clone().unwrap();
    assert_eq!(note.name, None);
    assert_eq!(note.feedback, ["best face"]);
    stored.edit(&NoteEdit::new("", None, Some(&[" ".to_owned()])).unwrap());
    assert_eq!(stored.note, None);
}
