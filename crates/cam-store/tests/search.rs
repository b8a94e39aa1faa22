//! Search, from the stored texts to the hits.

use cam_api::{AttachmentId, Excerpt, Kind, PageText, Source};
use cam_core::{
    hash::Digest,
    history::Origin,
    keys::FamilyKey,
    notes::{NoteEdit, note_lines},
    state::FileInfo,
    storage::{AttachmentRows, ConversationRows, NewAttachment, NewConversation},
    surroundings::Surroundings,
    units::Timestamp,
};
use cam_store::{DATABASE, Forgetting, Scope, Search, SearchPage, Store};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

fn store() -> (TempDir, Store) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    (dir, store)
}

fn image(number: u32) -> AttachmentId {
    AttachmentId {
        number,
        kind: Kind::Image,
    }
}

/// Adds a family whose attachments have these names, prompts and notes, and returns its key.
fn family(store: &Store, id: &str, attachments: &[(&str, &str, &str)]) -> FamilyKey {
    let added = store.database.write(|rows| {
        let now = Timestamp::default();
        let conversation = rows.create_conversation(NewConversation {
            id: Some(id),
            agent: "other",
            parent: None,
            auto: true,
            now,
        })?;
        rows.mark_in_use(conversation.key, None, now)?;
        for &(name, prompt, note) in attachments {
            let new = NewAttachment {
                digest: Digest::of(name.as_bytes()),
                file: FileInfo::default(),
                turn: 1,
                origin: Origin {
                    source: Source::Upload,
                    name: Some(name.to_owned()),
                    page: None,
                    words: Origin::shorten(prompt),
                    reply: String::new(),
                },
                surroundings: Surroundings {
                    prompt: prompt.to_owned(),
                    ..Surroundings::default()
                },
                is_copied: false,
            };
            let id = rows.add_attachment(&conversation, &new)?;
            let edit = NoteEdit::new(note, None, None).unwrap();
            rows.change_note(conversation.family, id, &|stored| stored.edit(&edit))?;
        }
        Ok(conversation.family)
    });
    added.unwrap()
}

fn page(store: &Store, query: &str, scope: Scope<'_>, offset: usize) -> SearchPage {
    let search = Search {
        query,
        scope,
        offset,
        limit: 200,
    };
    store.database.read(|rows| rows.search(search)).unwrap()
}

fn names(store: &Store, query: &str, scope: Scope<'_>) -> Vec<String> {
    let hits = page(store, query, scope, 0).hits.into_iter();
    hits.filter_map(|hit| hit.attachment.origin.name).collect()
}

/// Returns the excerpts of each hit, with brackets around what matched.
fn reasons(store: &Store, query: &str) -> Vec<String> {
    let show = |excerpt: &Excerpt| {
        let mut shown = format!("{:?}: ", excerpt.field);
        for piece in &excerpt.pieces {
            shown += &match piece.matched {
                true => format!("[{}]", piece.text),
                false => piece.text.clone(),
            };
        }
        shown
    };
    let hits = page(store, query, Scope::Everything, 0).hits;
    hits.iter().flat_map(|hit| &hit.matches).map(show).collect()
}

/// Checks each query's hits, both before and after the index has caught up.
fn check(store: &Store, scope: Scope<'_>, cases: &[(&str, &[&str])]) {
    for _ in 0..2 {
        for (query, expected) in cases {
            assert_eq!(names(store, query, scope), *expected, "{query}");
        }
        store.database.update_search_index().unwrap();
    }
}

#[test]
fn hits_are_ranked_inflected_and_right_for_short_chinese_words() {
    let (_dir, store) = store();
    let attachments = [
        ("a.png", "she runs along the harbour", ""),
        ("b.png", "a second try", "Mira running in a red coat"),
        ("hero_v2.png", "这张的脸最好看", "雨夜的小巷"),
        ("d.png", "夜里下雨", ""),
        ("e.png", "not the Café on GitHub", ""),
    ];
    let ours = Scope::family(family(&store, "ours", &attachments));
    family(&store, "theirs", &[("other.png", "a red door", "")]);
    let cases: &[(&str, &[&str])] = &[
        ("run", &["b.png", "a.png"]),
        ("the one with the RED coats", &["b.png"]),
        ("tries", &["b.png"]),
        ("noted", &[]),
        ("harb alo", &["a.png"]),
        ("red harbour", &["b.png", "a.png"]),
        ("cafe github", &["e.png"]),
        ("脸", &["hero_v2.png"]),
        ("雨", &["hero_v2.png", "d.png"]),
        ("雨夜", &["hero_v2.png"]),
        ("那张雨夜里的小巷", &["hero_v2.png", "d.png"]),
        ("door", &[]),
    ];
    check(&store, ours, cases);
    check(
        &store,
        Scope::Everything,
        &[("red", &["b.png", "other.png"])],
    );
    assert!(page(&store, "red harbour", ours, 0).is_partial);
    assert!(!page(&store, "red coat", ours, 0).is_partial);
}

#[test]
fn every_prefix_finds_a_word() {
    let (_dir, store) = store();
    family(
        &store,
        "ours",
        &[("1", "navigation Überraschungen 20260314", "")],
    );
    store.database.update_search_index().unwrap();
    for word in ["navigation", "Überraschungen", "20260314"] {
        for (start, letter) in word.char_indices() {
            let prefix = &word[..start + letter.len_utf8()];
            assert_eq!(names(&store, prefix, Scope::Everything), ["1"], "{prefix}");
        }
    }
}

#[test]
fn names_are_found_by_their_parts_and_ids_mean_ids() {
    let (_dir, store) = store();
    let ours = [
        ("LoginPageMockup.png", "", ""),
        ("IMG_20260314.jpg", "", ""),
        ("harbour_sunset.png", "", ""),
        ("old_harbour_sunset.png", "not harbour_sunset.png", ""),
    ];
    family(&store, "ours", &ours);
    let theirs = [
        ("PDFViewer2.png", "like IMG-002", ""),
        ("darkmodemockup.png", "", ""),
        ("IMG_0021.jpg", "", ""),
    ];
    family(&store, "theirs", &theirs);
    let cases: &[(&str, &[&str])] = &[
        ("mockup", &["LoginPageMockup.png", "darkmodemockup.png"]),
        ("loginpage", &["LoginPageMockup.png"]),
        ("page mockup", &["LoginPageMockup.png"]),
        ("viewer", &["PDFViewer2.png"]),
        ("2026", &["IMG_20260314.jpg"]),
        ("0314", &["IMG_20260314.jpg"]),
        ("IMG_2026", &["IMG_20260314.jpg"]),
        ("Harbour_Sunset.PNG", &["harbour_sunset.png"]),
        ("~/art/harbour_sunset.png", &["harbour_sunset.png"]),
        ("harbour_sunrise.png", &[]),
        ("IMG-002", &["darkmodemockup.png", "IMG_20260314.jpg"]),
        ("PDF-002", &[]),
        ("IMG-009", &[]),
    ];
    check(&store, Scope::Everything, cases);
    assert_eq!(reasons(&store, "img-004"), ["Id: [IMG-004]"]);
}

#[test]
fn a_hit_shows_the_words_that_matched() {
    let (_dir, store) = store();
    let street = "a wet street at night with many lamps, ".repeat(100);
    let together = format!("{street}and a girl with a red umbrella walks away");
    let apart = format!("a red tram, {street}an umbrella");
    let attachments = [
        ("LoginPage.png", together.as_str(), ""),
        ("b.png", &apart, ""),
        ("c.png", "雨夜的小巷", "approved palette"),
    ];
    let ours = family(&store, "ours", &attachments);
    let line = &note_lines("[//]: # (cam IMG-003 feedback: not approved)")[0];
    let change =
        |rows: &cam_store::Rows<'_>| rows.change_note(ours, image(3), &|note| note.apply(line));
    store.database.write(change).unwrap();

    let expected = [
        "Prompt: …lamps, and a girl with a [red] [umbrella] walks away",
        "Prompt: a [red] tram, a wet street at night with many lamps, a wet street…",
        "Prompt: …at night with many lamps, an [umbrella]",
    ];
    assert_eq!(reasons(&store, "red umbrella"), expected);
    assert_eq!(
        reasons(&store, "approved"),
        ["Note: [approved] palette", "Feedback: not [approved]"]
    );
    assert_eq!(reasons(&store, "login"), ["Name: [Login]Page.png"]);
    assert_eq!(reasons(&store, "夜"), ["Prompt: 雨[夜]的小巷"]);
    assert_eq!(reasons(&store, "的小巷"), ["Prompt: 雨夜[的小巷]"]);
}

#[test]
fn the_count_is_true_and_the_pages_have_every_hit_once() {
    let (_dir, store) = store();
    let names: Vec<_> = (0..260).map(|number| format!("{number}.png")).collect();
    let attachments: Vec<_> = names
        .iter()
        .map(|name| (name.as_str(), "a frame of film", ""))
        .collect();
    family(&store, "ours", &attachments);
    store.database.update_search_index().unwrap();
    let pages =
        [0, 200, 400].map(|offset| page(&store, "frame of film", Scope::Everything, offset));
    assert!(pages.iter().all(|page| page.total == 260));
    let hits = pages.iter().flat_map(|page| &page.hits);
    assert!(hits.map(|hit| hit.attachment.id.number).eq((1..=260).rev()));
}

#[test]
fn a_shared_attachment_shows_no_words_of_its_conversation() {
    let (_dir, store) = store();
    let family_key = family(&store, "ours", &[("a.png", "harbour", "")]);
    let theirs = [("sheet.png", "secret Mira", "Mira"), ("b.png", "", "Mira")];
    let scope = Scope::Family {
        hidden: &[],
        family: family_key,
        shared: &[(family(&store, "theirs", &theirs), 1)],
    };
    let cases: &[(&str, &[&str])] = &[
        ("mira", &["sheet.png"]),
        ("sheet.png", &["sheet.png"]),
        ("secret", &["sheet.png"]),
        ("IMG-001", &["a.png"]),
    ];
    check(&store, scope, cases);
    let hits = page(&store, "mira secret", scope, 0).hits;
    assert!(!format!("{hits:?}").contains("secret"));
}

#[test]
fn forgetting_deletes_the_indexed_words_and_keeps_their_neighbours() {
    let (dir, store) = store();
    let long = format!("{}quokka", "filler ".repeat(1000));
    let ours = family(
        &store,
        "ours",
        &[("a.png", &long, "wombat"), ("b.png", "numbat", "")],
    );
    store.database.update_search_index().unwrap();
    let members = store.database.read(|rows| rows.members(ours)).unwrap();
    store
        .forget(&Forgetting::Attachments(members[0].key, vec![image(1)]))
        .unwrap();
    check(
        &store,
        Scope::Everything,
        &[("quokka", &[]), ("numbat", &["b.png"])],
    );
    for suffix in ["", "-wal"] {
        let bytes = std::fs::read(dir.path().join(format!("{DATABASE}{suffix}"))).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("quokka") && !text.contains("wombat"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_can_be_stored_and_finds_itself(texts in vec(r#"(["*().:+\-'\n ]|ies|ing|Ab|雨|é|①|ﷺ|\u{301}|\PC){0,12}"#, 10)) {
        let (_dir, store) = store();
        for (index, text) in texts.iter().enumerate() {
            let name = format!("{text} zebra");
            let scope = Scope::family(family(&store, &index.to_string(), &[(&name, text, "")]));
            store.database.update_search_index().unwrap();
            for hit in page(&store, text, scope, 0).hits {
                prop_assert!(!hit.matches.is_empty(), "{}", text);
            }
            let found = page(&store, &name, scope, 0);
            prop_assert_eq!((found.total, found.is_partial), (1, false), "{}", name);
        }
    }
}

#[test]
fn small_errors_are_forgiven_in_recognised_text_and_nowhere_else() {
    const MISREAD: &str = "return 0k(blocks0f(shal))\nConection refuxed on port 80801";
    let (_dir, store) = store();
    family(&store, "one", &[("a.png", "", ""), ("b.png", MISREAD, "")]);
    let digest = Digest::of(b"a.png");
    let pages = [PageText {
        page: 1,
        text: MISREAD.to_owned(),
        ..PageText::default()
    }];
    let database = &store.database;
    database.write(|rows| rows.turn_recognition_on()).unwrap();
    database
        .write(|rows| rows.save_page_texts(digest, 1, &pages))
        .unwrap();
    database.publish_text(digest, 1).unwrap();
    database.update_search_index().unwrap();

    let found = |query| page(&store, query, Scope::Everything, 0);
    for query in ["Ok", "blocksOf", "sha1", "connection refused"] {
        let found = found(query);
        assert_eq!((found.total, found.is_partial), (1, false), "{query}");
        assert_eq!(found.hits[0].attachment.id, image(1));
    }
    for query in ["80802", "part", "collection"] {
        assert_eq!(found(query).total, 0, "{query}");
    }
    database.delete_texts().unwrap();
    assert_eq!(found("blocksOf").total, 0);
}
