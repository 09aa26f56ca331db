//! The order and the dominators of any graph with one entry.

use std::collections::HashSet;
use std::hash::Hash;

pub fn reverse_postorder<T: Copy + Eq + Hash>(
    entry: T,
    successors: impl Fn(T) -> Vec<T>,
) -> Vec<T> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut path = vec![(entry, successors(entry))];
    while let Some((node, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The nodes are numbered in that order. The entry stands as its own dominator.
pub fn nearest_dominators(successors: &[Vec<usize>]) -> Vec<usize> {
    // Cooper, Harvey and Kennedy's iteration.
    let mut nearest = vec![None; successors.len()];
    let mut has_changed = true;
    nearest[0] = Some(0);
    while std::mem::take(&mut has_changed) {
        for (from, targets) in successors.iter().enumerate() {
            for &to in targets {
                let (mut a, mut b) = (from, nearest[to].unwrap_or(from));
                while a != b {
                    let later = if a > b { &mut a } else { &mut b };
                    *later = nearest[*later].expect("a forward edge led there");
                }
                has_changed |= nearest[to].replace(a) != Some(a);
            }
        }
    }
    nearest.into_iter().flatten().collect()
}
