//! How a frame looks: the theme, and what the terminal can show of it.
//!
//! Views draw in full colour and with any symbol. [`Look::finish`] then fits the whole frame to the
//! terminal, so no view has to know about `NO_COLOR`, 256 colours or ASCII.

mod ascii;
mod theme;

use ratatui::buffer::{Buffer, CellDiffOption};
use ratatui::style::Color;
pub use theme::{Theme, ThemeFile};

use crate::model::Env;
use crate::model::config::dashboard::Dashboard;
use crate::model::config::{ConfigError, Home};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Depth {
    NoColor,
    Indexed,
    TrueColor,
}

impl Depth {
    fn of(env: &Env) -> Self {
        match (env.get("NO_COLOR"), env.text("COLORTERM")) {
            (Some(_), _) => Self::NoColor,
            (None, Some("truecolor" | "24bit")) => Self::TrueColor,
            (None, _) => Self::Indexed,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Look {
    pub theme: Theme,
    depth: Depth,
    ascii: bool,
}

impl Look {
    /// The default theme, as far as the terminal described by `env` can show it.
    pub fn plain(env: &Env) -> Self {
        let depth = Depth::of(env);
        let theme = Theme::bundled(if depth == Depth::NoColor { "terminal" } else { "dark" });
        Self { theme, depth, ascii: false }
    }

    pub fn load(settings: &Dashboard, home: &Home, env: &Env) -> Result<Self, ConfigError> {
        let depth = Depth::of(env);
        let theme = match depth {
            // Other themes tell things apart by colour where `terminal` uses attributes.
            Depth::NoColor => Theme::bundled("terminal"),
            _ => Theme::load(&settings.theme, &Theme::folder(home))?,
        };
        Ok(Self { theme, depth, ascii: settings.ascii })
    }

    pub fn finish(&self, frame: &mut Buffer) {
        let base = self.theme.base;
        for cell in &mut frame.content {
            cell.fg = self.shown(cell.fg, base.fg);
            cell.bg = self.shown(cell.bg, base.bg);
            cell.underline_color = self.shown(cell.underline_color, None);
            if self.ascii && !cell.symbol().is_ascii() {
                cell.set_char(ascii::stand_in(cell.symbol())).set_diff_option(CellDiffOption::None);
            }
        }
    }

    #[inline]
    fn shown(&self, color: Color, base: Option<Color>) -> Color {
        let color = if color == Color::Reset { base.unwrap_or(color) } else { color };
        match (self.depth, color) {
            (Depth::NoColor, _) => Color::Reset,
            (Depth::Indexed, Color::Rgb(red, green, blue)) => nearest_indexed([red, green, blue]),
            _ => color,
        }
    }
}

/// The closest of xterm's 6x6x6 colour cube and its 24 greys.
fn nearest_indexed(rgb: [u8; 3]) -> Color {
    let step = |value: u8| if value < 48 { 0 } else { (value.max(75) - 35) / 40 };
    let steps = rgb.map(step);
    let cube = steps.map(|step| if step == 0 { 0 } else { 55 + 40 * step });
    let mean = rgb.iter().map(|&value| u16::from(value)).sum::<u16>() / 3;
    let grey = (mean.saturating_sub(3) / 10).min(23) as u8;
    let distance = |other: [u8; 3]| -> u32 {
        rgb.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    if distance([8 + 10 * grey; 3]) < distance(cube) {
        Color::Indexed(232 + grey)
    } else {
        Color::Indexed(16 + 36 * steps[0] + 6 * steps[1] + steps[2])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_that_xterm_has_map_to_themselves() {
        assert_eq!(nearest_indexed([0, 0, 0]), Color::Indexed(16));
        assert_eq!(nearest_indexed([255, 255, 255]), Color::Indexed(231));
        assert_eq!(nearest_indexed([95, 135, 175]), Color::Indexed(67));
        assert_eq!(nearest_indexed([28, 28, 28]), Color::Indexed(234));
    }
}
