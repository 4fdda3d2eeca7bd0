//! The agent that fills a role.

use super::adapter::{DefaultModel, Nature};
use super::{launcher, nature};
use crate::model::config::roles::{AgentKind, Effort, RoleSettings, Roles};
use crate::model::plan::Tier;
use crate::model::spend::Role;

/// A role's settings, with the defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub role: Role,
    pub kind: AgentKind,
    /// `None` leaves the choice to the agent.
    pub model: Option<String>,
    pub(super) effort: Option<Effort>,
    pub(super) command: Vec<String>,
}

impl Agent {
    pub fn planner(roles: &Roles) -> Self {
        Self::new(Role::Planner, &roles.planner, "opus", Some(Effort::High))
    }

    pub fn reviewer(roles: &Roles) -> Self {
        Self::new(Role::Reviewer, &roles.reviewer, "opus", Some(Effort::High))
    }

    pub fn worker(roles: &Roles, tier: Tier) -> Self {
        match tier {
            Tier::Haiku => Self::new(Role::Mechanical, &roles.mechanical, "haiku", None),
            Tier::Sonnet => {
                Self::new(Role::Builder, &roles.builder, "sonnet", Some(Effort::Medium))
            }
            // The builder's agent, on the planner's model where that agent can run it.
            Tier::Opus => {
                let (planner, builder) = (&roles.planner, &roles.builder);
                let has_no_other = nature(builder.agent).default_model == DefaultModel::Refused;
                let model = (planner.model.clone().filter(|_| planner.agent == builder.agent))
                    .or(builder.model.clone().filter(|_| has_no_other));
                let settings = RoleSettings { model, effort: None, ..builder.clone() };
                Self::new(Role::Builder, &settings, "opus", Some(Effort::High))
            }
        }
    }

    /// Each role's agent.
    pub fn all(roles: &Roles) -> [Self; 4] {
        let worker = |tier| Self::worker(roles, tier);
        [Self::planner(roles), worker(Tier::Haiku), worker(Tier::Sonnet), Self::reviewer(roles)]
    }

    fn new(role: Role, settings: &RoleSettings, model: &str, effort: Option<Effort>) -> Self {
        let kind = settings.agent;
        let named = settings.model.clone().filter(|model| !model.trim().is_empty());
        let has_tiers = nature(kind).default_model == DefaultModel::OfTheRole;
        let model = named.or(has_tiers.then(|| model.to_owned()));
        let is_haiku = model.as_ref().is_some_and(|model| model.to_lowercase().contains("haiku"));
        let effort = settings.effort.or(effort).filter(|_| !is_haiku);
        Self { role, kind, model, effort, command: launcher(settings) }
    }

    pub fn nature(&self) -> Nature {
        nature(self.kind)
    }

    pub fn commits(&self) -> bool {
        self.nature().commits
    }

    /// What to call it on screen.
    pub fn label(&self) -> &str {
        self.model.as_deref().unwrap_or(self.kind.name())
    }
}
