//! The strings for the user.

#[test]
fn both_languages_have_the_same_strings() {
    let keys = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        let entries = text
            .lines()
            .filter(|line| line.starts_with(char::is_alphabetic))
            .filter_map(|line| line.split(' ').next());
        entries
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    let locales = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../locales");
    for file in std::fs::read_dir(locales.join("en"))
        .unwrap()
        .map(Result::unwrap)
    {
        assert_eq!(
            keys(file.path()),
            keys(locales.join("zh").join(file.file_name())),
            "{file:?}"
        );
    }
}
