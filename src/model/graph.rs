//! The order that `after` puts a plan's items in.

use std::collections::{BTreeSet, HashMap};

use super::ItemId;

/// An item, and those that it builds on.
pub type Link<'a> = (&'a ItemId, &'a [ItemId]);

/// The positions of `items`, each after those that it builds on and otherwise as they were.
///
/// The error names an unknown id, or the items of a cycle.
pub fn order<'a>(items: impl IntoIterator<Item = Link<'a>>) -> Result<Vec<usize>, String> {
    let items = Vec::from_iter(items);
    let position: HashMap<&ItemId, usize> = items.iter().map(|(id, _)| *id).zip(0..).collect();
    let mut awaited = Vec::new();
    let mut followers = vec![Vec::new(); items.len()];
    for (at, (own, after)) in items.iter().enumerate() {
        let find = |id: &ItemId| {
            let unknown = || format!("`{own}` is `after` `{id}`, which is no item's id");
            position.get(id).copied().ok_or_else(unknown)
        };
        let before = after.iter().map(find).collect::<Result<BTreeSet<_>, _>>()?;
        before.iter().for_each(|earlier| followers[*earlier].push(at));
        awaited.push(before);
    }
    let mut free: BTreeSet<usize> = (0..items.len()).filter(|at| awaited[*at].is_empty()).collect();
    let mut order = Vec::new();
    while let Some(at) = free.pop_first() {
        order.push(at);
        for follower in &followers[at] {
            awaited[*follower].remove(&at);
            if awaited[*follower].is_empty() {
                free.insert(*follower);
            }
        }
    }
    match awaited.iter().position(|before| !before.is_empty()) {
        None => Ok(order),
        Some(stuck) => {
            let names: Vec<&str> =
                cycle(stuck, &awaited).into_iter().map(|at| items[at].0.as_str()).collect();
            Err(format!("`after` goes round in a cycle: {}", names.join(" after ")))
        }
    }
}

/// Whatever is stuck awaits something else that is, so a walk from it comes round.
fn cycle(stuck: usize, awaited: &[BTreeSet<usize>]) -> Vec<usize> {
    let mut walk = vec![stuck];
    while let Some(next) = walk.last().and_then(|at| awaited[*at].first()) {
        let first_visit = walk.iter().position(|at| at == next);
        walk.push(*next);
        if let Some(start) = first_visit {
            return walk.split_off(start);
        }
    }
    walk
}

/// The items that are tied together, as steps: `a → b, c → d · x → y`. `None` if none follows another.
pub fn outline<'a>(items: impl IntoIterator<Item = Link<'a>>) -> Option<String> {
    let mut depths: HashMap<&ItemId, usize> = HashMap::new();
    let mut groups: Vec<Vec<&ItemId>> = Vec::new();
    for (id, after) in items {
        let deepest = after.iter().filter_map(|it| depths.get(it)).max();
        depths.insert(id, deepest.map_or(0, |depth| depth + 1));
        let joined = groups.extract_if(.., |group| group.iter().any(|it| after.contains(it)));
        let group = joined.flatten().chain([id]).collect();
        groups.push(group);
    }
    let steps = |mut group: Vec<&ItemId>| {
        group.sort_by_key(|id| depths[id]);
        let steps = group.chunk_by(|one, other| depths[one] == depths[other]);
        let step =
            |ids: &[&ItemId]| ids.iter().map(|id| id.as_str()).collect::<Vec<_>>().join(", ");
        steps.map(step).collect::<Vec<_>>().join(" → ")
    };
    let chains: Vec<String> = groups.into_iter().filter(|it| it.len() > 1).map(steps).collect();
    (!chains.is_empty()).then(|| chains.join(" · "))
}

/// For items that are met in order, all that each builds on, directly or not.
#[derive(Debug, Default)]
pub struct Ancestry(HashMap<ItemId, BTreeSet<ItemId>>);

impl Ancestry {
    pub fn of<'a>(items: impl IntoIterator<Item = Link<'a>>) -> Self {
        let mut ancestry = Self::default();
        for (id, after) in items {
            after.iter().for_each(|earlier| ancestry.link(id, earlier));
        }
        ancestry
    }

    pub fn link(&mut self, later: &ItemId, earlier: &ItemId) {
        if !self.builds_on(later, earlier) {
            let inherited = self.0.get(earlier).cloned().unwrap_or_default();
            let ancestors = self.0.entry(later.clone()).or_default();
            ancestors.extend(inherited.into_iter().chain([earlier.clone()]));
        }
    }

    pub fn builds_on(&self, later: &ItemId, earlier: &ItemId) -> bool {
        self.0.get(later).is_some_and(|ancestors| ancestors.contains(earlier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::plan::Item;

    /// From a sketch such as `"b:a a"`.
    fn items(sketch: &str) -> Vec<Item> {
        let item = |entry: &str| {
            let mut ids = entry.split(':').map(|id| id.parse().unwrap());
            let item = Item::new(ids.next().unwrap(), String::new(), Vec::new());
            Item { after: ids.collect(), ..item }
        };
        sketch.split(' ').map(item).collect()
    }

    fn ordered(sketch: &str) -> Result<String, String> {
        let items = items(sketch);
        let order = order(items.iter().map(Item::link))?;
        Ok(order.iter().map(|at| items[*at].id.as_str()).collect())
    }

    #[test]
    fn items_move_only_as_far_as_they_must() {
        assert_eq!(ordered("c b a").unwrap(), "cba");
        assert_eq!(ordered("d:b:c:b x b:a c:a a").unwrap(), "xabcd");
    }

    #[test]
    fn an_outline_keeps_chains_apart_and_leaves_out_what_stands_alone() {
        let of = |sketch| outline(items(sketch).iter().map(Item::link));
        assert_eq!(of("a lone x b:a c:a d:b:c y:x").unwrap(), "a → b, c → d · x → y");
        assert_eq!(of("a b"), None);
    }

    #[test]
    fn a_cycle_is_named_without_what_hangs_off_it() {
        let cycle = "`after` goes round in a cycle:";
        assert_eq!(ordered("x:a a:b b:a").unwrap_err(), format!("{cycle} a after b after a"));
        assert_eq!(ordered("a:a").unwrap_err(), format!("{cycle} a after a"));
    }
}
