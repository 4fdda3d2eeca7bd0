//! What happened to one item, round by round.

use ratatui::text::{Line, Span};

use crate::model::config::Home;
use crate::model::outcome::ItemStatus;
use crate::model::plan::Verdict;
use crate::model::report::{ItemReport, PullRequest, Round};
use crate::system::text;
use crate::ui::State;
use crate::ui::look::Theme;
use crate::ui::mark::Mark;
use crate::ui::widgets::{dotted, hanging, labelled, wrap};

const LABELS: usize = 10;

/// Its tiers and its round, such as `haiku→sonnet` and `round 3`.
pub fn progress(item: &ItemReport) -> Vec<String> {
    if item.is_task {
        return vec!["task".to_owned()];
    }
    let mut tiers: Vec<_> =
        item.rounds.iter().map(|round| round.tier).chain([item.tier]).map(|it| it.name()).collect();
    tiers.dedup();
    let round = item.rounds.len()
        + usize::from(matches!(item.status, ItemStatus::Working | ItemStatus::Judging));
    [tiers.join("→")].into_iter().chain((round > 0).then(|| format!("round {round}"))).collect()
}

/// Each round's tier, with how it was judged.
pub fn tiers(rounds: &[Round], theme: &Theme) -> Line<'static> {
    let round = |round: &Round| match round.rejected {
        Some(why) => Mark::Bad.before(format!("{} {why}", round.tier.name()), theme),
        None => Mark::Good.before(round.tier.name(), theme),
    };
    dotted(rounds.iter().map(round), theme)
}

/// The story without commands' output, for a tile.
pub fn story(state: &State, item: &ItemReport, width: u16) -> Vec<Line<'static>> {
    tell(item, width, state.theme(), false)
}

pub(super) fn in_full(
    item: &ItemReport,
    home: &Home,
    width: u16,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut rows = tell(item, width, theme, true);
    rows.push(Line::default());
    // One that stays after its merge is named in the story, with the reason.
    let worktree = item.worktree.as_deref().filter(|_| item.status != ItemStatus::Merged);
    let places = [
        ("Branch", item.branch.as_ref().map(ToString::to_string)),
        ("Worktree", worktree.map(|path| home.abbreviate(path))),
        ("Commit", item.commit.as_ref().map(|commit| commit.short().to_owned())),
        ("Cost", Some(item.spend.to_string())),
    ];
    for (label, place) in places {
        rows.extend(place.into_iter().flat_map(|text| labelled(label, LABELS, text, width, theme)));
    }
    rows
}

fn tell(item: &ItemReport, width: u16, theme: &Theme, with_output: bool) -> Vec<Line<'static>> {
    let output = |detail: &Option<String>| {
        let shown = detail.iter().filter(|_| with_output);
        shown
            .flat_map(|it| {
                labelled("", LABELS + 2, Span::styled(it.trim(), theme.muted), width, theme)
            })
            .collect::<Vec<_>>()
    };
    let mut rows = wrap(Span::raw(&item.title), width);
    rows.extend(hanging(Mark::from(item.status).span(theme), outcome(item, theme), width));
    match &item.detail {
        Some(detail) if !with_output => {
            let gist = detail.trim().lines().next().unwrap_or_default();
            rows.extend(hanging("  ", Span::styled(gist, theme.muted), width));
        }
        detail => rows.extend(
            detail.iter().flat_map(|it| hanging("  ", Span::styled(it.trim(), theme.muted), width)),
        ),
    }
    for command in item.next.iter().take(usize::from(with_output)) {
        rows.extend(labelled("Next", LABELS, Span::styled(command, theme.info), width, theme));
    }
    for warning in &item.warnings {
        rows.extend(hanging(Mark::Warning.span(theme), Span::styled(warning, theme.warn), width));
    }
    rows.extend(item.pull_request.iter().flat_map(|request| pull_request(request, width, theme)));
    // Each round that passed judging went on to a review.
    let mut reviews = item.reviews.iter();
    for (index, round) in item.rounds.iter().enumerate() {
        let judged = match round.rejected {
            Some(why) => {
                Mark::Bad.before(format!("{}: {}", round.tier.name(), why.words().1), theme)
            }
            None => Mark::Good.before(format!("{}: passed the checks", round.tier.name()), theme),
        };
        rows.extend(labelled(&format!("Round {}", index + 1), LABELS, judged, width, theme));
        rows.extend(output(&round.detail));
        let verdict = round.rejected.is_none().then(|| reviews.next()).flatten();
        rows.extend(verdict.into_iter().flat_map(|verdict| review(verdict, width, theme)));
    }
    rows.extend(reviews.flat_map(|verdict| review(verdict, width, theme)));
    rows
}

fn outcome(item: &ItemReport, theme: &Theme) -> Span<'static> {
    let how = match (item.reason, &item.merged_as) {
        (_, Some(commit)) => format!("landed as {}", commit.short()),
        (Some(reason), _) => reason.words().1.to_owned(),
        _ => item.status.words().1.to_owned(),
    };
    Span::styled(format!("{}: {how}", item.status), Mark::from(item.status).style(theme))
}

fn review(verdict: &Verdict, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    let ruling = match verdict.passes() {
        true => Mark::Good.before("pass", theme),
        false => Mark::Bad
            .before(format!("revise: {}", text::plural(verdict.blocking.len(), "finding")), theme),
    };
    let findings =
        verdict.blocking.iter().map(|finding| Span::styled(finding.to_string(), theme.muted));
    let findings = findings.flat_map(|finding| labelled("", LABELS + 2, finding, width, theme));
    labelled("Review", LABELS, ruling, width, theme).into_iter().chain(findings).collect()
}

fn pull_request(request: &PullRequest, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    let checks = request.checks.iter().map(|check| {
        let mark = match check.bucket.as_str() {
            "pass" => Mark::Good,
            "fail" | "cancel" => Mark::Bad,
            "pending" => Mark::Busy,
            _ => Mark::Dormant,
        };
        mark.before(format!("{} {}", check.name, check.bucket), theme)
    });
    let mut rows =
        labelled("Request", LABELS, Span::styled(&request.url, theme.info), width, theme);
    rows.extend(checks.flat_map(|check| labelled("", LABELS, check, width, theme)));
    rows
}
