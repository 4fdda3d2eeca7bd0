//! `kitchen reject`.

use super::{Context, Failure, approve};
use crate::model::card::Answer;
use crate::model::{CardId, ItemId};

/// Decline a card, or send it back with a note
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  kitchen reject 7\n  kitchen reject 7 --note \"Keep the old name as an alias\""
)]
pub struct Args {
    /// From `kitchen approvals`
    id: CardId,
    /// Send the plan back to the planner, or the item back to a worker
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Drop only this item from a plan, which then waits on a new card
    #[arg(long, conflicts_with = "note")]
    item: Option<ItemId>,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let answer = args.note.map(Answer::SendBack).or(args.item.map(Answer::DropItem));
    approve::answer(context, args.id, answer.unwrap_or(Answer::Decline))
}
