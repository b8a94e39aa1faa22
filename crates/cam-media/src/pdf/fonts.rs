//! Finds a font for text whose font the PDF does not bring along.

use std::sync::{Arc, Mutex};

use hayro::hayro_interpret::{
    FontResolverFn,
    font::{FallbackFontQuery, FontData, FontQuery, OutlineGlyph, StandardFont},
    hayro_cmap::CidFamily,
};

use crate::system_fonts;

/// A character that every font for the language has, and the usual families of Windows, macOS and Linux.
type Script = (char, &'static [&'static str]);

const SIMPLIFIED_CHINESE: Script = (
    '汉',
    &["Microsoft YaHei", "Hiragino Sans GB", "Noto Sans CJK SC"],
);
const TRADITIONAL_CHINESE: Script = (
    '漢',
    &["Microsoft JhengHei", "Heiti TC", "Noto Sans CJK TC"],
);
const JAPANESE: Script = ('あ', &["Yu Gothic", "Hiragino Sans", "Noto Sans CJK JP"]);
const KOREAN: Script = (
    '한',
    &["Malgun Gothic", "Apple SD Gothic Neo", "Noto Sans CJK KR"],
);

/// A font's file, and the font's index in it.
type Font = (FontData, u32);

/// Hands out substitutes, and remembers which of them have only Latin letters.
#[derive(Clone, Default)]
pub struct Substitutes {
    latin_only: Arc<Mutex<Vec<FontData>>>,
    /// The installed font for each script so far. It is large, and many of a page's fonts may need it.
    by_script: Arc<Mutex<Vec<(char, Font)>>>,
}

impl Substitutes {
    pub fn resolver(&self) -> FontResolverFn {
        let substitutes = self.clone();
        Arc::new(move |query| Some(substitutes.resolve(query)))
    }

    /// Returns whether a glyph that stands for `character` is drawn as nothing, or as something else.
    pub fn lacks(&self, glyph: &OutlineGlyph, character: char) -> bool {
        if !character.is_alphanumeric() {
            return false;
        }
        if glyph.glyph_id().to_u32() == 0 {
            return true;
        }
        let is_latin = matches!(character, '\0'..='\u{2ff}' | 'ﬀ'..='ﬆ');
        if is_latin {
            return false;
        }
        let Some(font) = glyph.font_data() else {
            return false;
        };
        let address = |data: &FontData| (**data).as_ref().as_ptr();
        let latin_only = self.latin_only.lock().expect("no holder panics");
        latin_only
            .iter()
            .any(|data| address(data) == address(&font.data))
    }

    fn resolve(&self, query: &FontQuery) -> Font {
        let standard = match query {
            FontQuery::Standard(standard) => *standard,
            FontQuery::Fallback(query) => match self.installed(query) {
                Some(font) => return font,
                None => query.pick_standard_font(),
            },
        };
        let (data, index) = standard.get_font_data();
        if !matches!(standard, StandardFont::Symbol | StandardFont::ZapfDingBats) {
            self.latin_only
                .lock()
                .expect("no holder panics")
                .push(data.clone());
        }
        (data, index)
    }

    fn installed(&self, query: &FallbackFontQuery) -> Option<Font> {
        let collection = query.character_collection.as_ref();
        let (character, families) = match collection.map(|collection| &collection.family) {
            Some(CidFamily::AdobeGB1) => SIMPLIFIED_CHINESE,
            Some(CidFamily::AdobeCNS1) => TRADITIONAL_CHINESE,
            Some(CidFamily::AdobeJapan1) => JAPANESE,
            Some(CidFamily::AdobeKorea1) => KOREAN,
            _ => {
                let (data, index) = system_fonts::named(query.post_script_name.as_ref()?)?;
                return Some((Arc::new(data), index));
            }
        };
        let mut by_script = self.by_script.lock().expect("no holder panics");
        if let Some((_, font)) = by_script.iter().find(|(known, _)| *known == character) {
            return Some(font.clone());
        }
        let (data, index) = system_fonts::covering(character, families)?;
        let font: Font = (Arc::new(data), index);
        by_script.push((character, font.clone()));
        Some(font)
    }
}
