//! `:`: every action that applies here, found by its description.

use super::Picker;
use crate::ui::action::{self, Action, Global};
use crate::ui::{State, VIEWS};

pub fn open(state: &mut State) {
    let view = state.view();
    let mut picker = Picker::new("Commands");
    let offers = state.offers();
    for binding in state.keymap.in_view(view.section()) {
        let action = binding.action;
        let listed = !matches!(action, Action::Move(_) | Action::Global(Global::Palette));
        if listed && offers(action) {
            let key = binding.keys.first().map(ToString::to_string).unwrap_or_default();
            picker = picker.choice(&binding.help, key, move |state| action::perform(state, action));
        }
    }
    drop(offers);
    for other in
        VIEWS.iter().filter(|other| other.section() != view.section() && other.is_on(state))
    {
        let label = format!("Go to {}", other.title());
        picker = picker.choice(label, "", |state| state.show(*other));
    }
    state.open(picker);
}
