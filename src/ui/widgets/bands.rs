//! Cutting an area into rows. `Layout` would do, but its solver takes a twentieth of the time to the
//! first frame.

use ratatui::layout::Rect;

/// The top `above` rows, those between, and the bottom `below`, as far as there is room.
pub fn bands(area: Rect, above: u16, below: u16) -> [Rect; 3] {
    let top = Rect { height: above.min(area.height), ..area };
    let below = below.min(area.height - top.height);
    let middle = Rect { y: top.bottom(), height: area.height - top.height - below, ..area };
    [top, middle, Rect { y: middle.bottom(), height: below, ..area }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_gives_way_first_and_then_the_bottom() {
        let rows = |height| bands(Rect::new(1, 5, 9, height), 2, 3).map(|it| (it.y, it.height));
        assert_eq!(rows(9), [(5, 2), (7, 4), (11, 3)]);
        assert_eq!(rows(3), [(5, 2), (7, 0), (7, 1)]);
        assert_eq!(rows(1), [(5, 1), (6, 0), (6, 0)]);
    }
}
