//! Themes: a style for each role, read from files that may inherit from one another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use ratatui::style::{Color, Modifier, Style};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::config::document;
use crate::model::config::{ConfigError, Home};

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/themes");

/// The most files in one chain of `inherits`.
const DEPTH_LIMIT: usize = 16;

macro_rules! roles {
    ($($(#[$doc:meta])* $role:ident,)*) => {
        /// Views name these roles, never colours. Ordinary text needs no style.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Theme {
            $($(#[$doc])* pub $role: Style,)*
        }

        impl Theme {
            fn roles(&mut self) -> Vec<(&'static str, &mut Style)> {
                vec![$((stringify!($role), &mut self.$role)),*]
            }
        }
    };
}

roles! {
    /// The text and background of whatever has no colour of its own.
    base,
    /// Labels and detail.
    muted,
    /// Separators, and what is absent or yet to come.
    faint,
    strong,
    /// What needs the person.
    accent,
    good,
    bad,
    warn,
    /// Work under way, commands and commits.
    info,
    border,
    border_active,
    selection,
    key,
    badge,
    added,
    added_word,
    removed,
    removed_word,
    /// The syntax of code in a diff.
    keyword,
    literal,
    comment,
    name,
}

/// A theme for kitchen's dashboard.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ThemeFile {
    /// The theme that this one changes. By default `dark`.
    inherits: Option<String>,
    /// Colours by name: `#rrggbb`, a number up to 255, or one of the terminal's, such as `red`.
    palette: BTreeMap<String, String>,
    /// Styles by role, such as `bold accent on raised`.
    styles: BTreeMap<String, String>,
}

impl Theme {
    /// Where the user's own themes are.
    pub fn folder(home: &Home) -> PathBuf {
        home.config_dir().join("themes")
    }

    pub(super) fn bundled(name: &str) -> Self {
        Self::resolve(name, None).expect("a test loads every bundled theme")
    }

    pub(super) fn load(name: &str, folder: &Path) -> Result<Self, ConfigError> {
        Self::resolve(name, Some(folder))
    }

    /// Every theme that can be chosen.
    pub fn names(folder: Option<&Path>) -> Vec<String> {
        let own = folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let files = BUNDLED.files().map(|file| file.path().to_owned());
        let mut names: Vec<String> = files
            .chain(own.map(|entry| entry.path()))
            .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
            .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    fn resolve(name: &str, folder: Option<&Path>) -> Result<Self, ConfigError> {
        let chain = ancestry(name, folder)?;
        let mut palette = BTreeMap::new();
        for (file, theme) in chain.iter().rev() {
            for (name, value) in &theme.palette {
                let color = parse_color(value.trim(), &BTreeMap::new())
                    .map_err(|problem| invalid(file, format!("`palette.{name}`: {problem}")))?;
                palette.insert(name.to_lowercase(), color);
            }
        }
        let mut resolved = Self::default();
        for (file, theme) in chain.iter().rev() {
            for (role, words) in &theme.styles {
                resolved
                    .set(role, words, &palette)
                    .map_err(|problem| invalid(file, format!("`styles.{role}`: {problem}")))?;
            }
        }
        Ok(resolved)
    }

    fn set(&mut self, role: &str, words: &str, palette: &Palette) -> Result<(), String> {
        let mut roles = self.roles();
        match roles.iter_mut().find(|(name, _)| name.eq_ignore_ascii_case(role)) {
            Some((_, style)) => parse_style(words, palette).map(|parsed| **style = parsed),
            None => {
                let advice = document::advise(role, roles.iter().map(|(name, _)| *name));
                Err(format!("there is no such role; {advice}"))
            }
        }
    }
}

type Palette = BTreeMap<String, Color>;

fn invalid(file: &str, problem: String) -> ConfigError {
    ConfigError::Invalid { file: file.to_owned(), problem }
}

/// A theme and those that it inherits from, nearest first, each with its file's name.
fn ancestry(name: &str, folder: Option<&Path>) -> Result<Vec<(String, ThemeFile)>, ConfigError> {
    let mut chain: Vec<(String, ThemeFile)> = Vec::new();
    let mut next = Some(name.to_owned());
    while let Some(wanted) = next {
        let (asker, key) = match chain.last() {
            Some((file, _)) => (file.as_str(), "inherits"),
            None => ("config.toml", "dashboard.theme"),
        };
        let names = Theme::names(folder);
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(wanted.trim())) else {
            let advice = document::advise(&wanted, names.iter().map(String::as_str));
            return Err(invalid(asker, format!("`{key}`: there is no theme `{wanted}`; {advice}")));
        };
        let file_name = format!("{name}.toml");
        // A user's `dark.toml` that inherits `dark` means the bundled one.
        let unseen = |path: &PathBuf| chain.iter().all(|(file, _)| Path::new(file) != path);
        let own = folder.map(|folder| folder.join(&file_name));
        let own = own.filter(|path| path.exists()).filter(unseen);
        let bundled = BUNDLED.get_file(&file_name).and_then(|file| file.contents_utf8());
        let link = match (own, bundled) {
            (Some(path), _) if chain.len() < DEPTH_LIMIT => {
                let mut theme: ThemeFile = document::read(&path, document::Toml)?;
                theme.inherits.get_or_insert_with(|| "dark".to_owned());
                (path.display().to_string(), theme)
            }
            (None, Some(text)) => (name.clone(), document::parse(text, document::Toml, name)?),
            _ => {
                let problem = format!("`{key}` goes in a circle, or over {DEPTH_LIMIT} files deep");
                return Err(invalid(asker, problem));
            }
        };
        next = link.1.inherits.clone();
        chain.push(link);
    }
    Ok(chain)
}

fn parse_style(text: &str, palette: &Palette) -> Result<Style, String> {
    let text = text.to_lowercase();
    let mut words = text.split_whitespace();
    let mut style = Style::new();
    while let Some(word) = words.next() {
        style = match (word, Modifier::from_name(&word.to_uppercase())) {
            (_, Some(modifier)) => style.add_modifier(modifier),
            ("on", _) => {
                style.bg(parse_color(words.next().ok_or("`on` needs a colour")?, palette)?)
            }
            _ => style.fg(parse_color(word, palette)?),
        };
    }
    Ok(style)
}

fn parse_color(word: &str, palette: &Palette) -> Result<Color, String> {
    palette.get(word).copied().or_else(|| word.parse().ok()).ok_or_else(|| {
        let others = ["#rrggbb", "red", "green", "yellow", "blue", "magenta", "cyan", "gray"];
        let advice = document::advise(word, palette.keys().map(String::as_str).chain(others));
        format!("`{word}` is not a colour; {advice}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(name: &str, files: &[(&str, &str)]) -> Result<Theme, String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(format!("{name}.toml")), text).unwrap();
        }
        Theme::load(name, folder.path()).map_err(|error| error.to_string())
    }

    /// WCAG's contrast ratio.
    fn contrast(a: Color, b: Color) -> f64 {
        let luminance = |color| {
            let Color::Rgb(red, green, blue) = color else { panic!("{color} is not RGB") };
            let linear = |value: u8| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4);
            0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05
        };
        (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
    }

    #[test]
    fn bundled_themes_are_legible() {
        assert_eq!(Theme::names(None), ["dark", "high-contrast", "light", "terminal"]);
        assert_eq!(Theme::bundled("terminal").good.fg, Some(Color::Green));
        for (name, least) in [("dark", 4.5), ("light", 4.5), ("high-contrast", 7.0)] {
            let mut theme = Theme::bundled(name);
            let base = theme.base;
            for (role, style) in theme.roles() {
                let style = base.patch(*style);
                let ratio = contrast(style.fg.unwrap(), style.bg.unwrap());
                assert!(ratio >= least || ["border", "faint"].contains(&role), "{name} {role}");
            }
        }
    }

    #[test]
    fn a_changed_colour_reaches_inherited_styles() {
        let text = "\u{feff}Inherits = 'Light'\r\n[Palette]\r\nAccent = '#010203'\r\n";
        let theme = load("Mine", &[("mine", text)]).unwrap();
        assert_eq!(theme.key, Style::new().bold().fg(Color::Rgb(1, 2, 3)));
        assert_eq!(theme.good, Theme::bundled("light").good);
    }

    #[test]
    fn a_theme_can_change_the_bundled_one_of_its_name() {
        let theme = load("dark", &[("dark", "[styles]\ngood = 'italic 33 on black'")]).unwrap();
        assert_eq!(theme.good, Style::new().italic().fg(Color::Indexed(33)).bg(Color::Black));
        assert_eq!(theme.bad, Theme::bundled("dark").bad);
    }

    #[test]
    fn mistakes_are_named() {
        let problem = |text| load("a", &[("a", text), ("b", "inherits = 'a'")]).unwrap_err();
        assert!(problem("inherits = 'ligth'").contains("did you mean `light`?"));
        assert!(problem("inherits = 'b'").contains("b.toml: `inherits` goes in a circle"));
        assert!(problem("[styles]\nacent = 'red'").contains("did you mean `accent`?"));
        assert!(problem("[styles]\ngood = 'gren'").contains("`styles.good`: `gren` is not a"));
        assert!(problem("[palette]\nred = '#12'").contains("`palette.red`"));
    }
}
