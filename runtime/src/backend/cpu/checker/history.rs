//! The releases of a launch, as a graph in which each leads to those that happen before it.
//!
//! A vector clock would need an entry for each thread of the grid. A release or an acquire adds at
//! most a node here, and the graph is searched only for two accesses that no barrier orders.

use std::collections::BinaryHeap;

use super::order::{Order, Past, Stamp};

/// The nodes that a search tries before it makes a [`Clock`]. Most hand-overs are direct.
const NEAR_NODES: usize = 16;

/// The accesses that precede some releases. Newer nodes are greater, and the default has none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Released(u32);

impl Released {
    pub const NOTHING: Self = Self(0);
}

struct Node {
    /// One that only joins its parents has an empty past, which ends with the previous node's.
    past: Past,
    parents: [Released; 2],
}

pub struct History {
    nodes: Vec<Node>,
    /// The last union, as the threads of a block tend to need the same one.
    last_union: ([Released; 2], Released),
    clock: Clock,
}

/// The vector clock of one node, made only as far back as searches have needed.
#[derive(Default)]
struct Clock {
    root: Released,
    /// Grows when the clock starts anew. A mark or a block of another generation is void.
    generation: u32,
    marks: Vec<u32>,
    /// The nodes that are marked, and not yet in `blocks`.
    frontier: BinaryHeap<Released>,
    /// By rank.
    blocks: Vec<BlockClock>,
}

/// The times before which a block's accesses are released.
#[derive(Default)]
struct BlockClock {
    generation: u32,
    all: Stamp,
    warps: Vec<Stamp>,
    threads: Vec<Stamp>,
}

impl Default for History {
    fn default() -> Self {
        let nothing = Node { past: empty_past(Stamp::default()), parents: Default::default() };
        Self { nodes: vec![nothing], last_union: Default::default(), clock: Clock::default() }
    }
}

fn empty_past(end: Stamp) -> Past {
    Past { end, block_start: Stamp::LAST, block_barrier: end, warp_barrier: end }
}

impl History {
    #[inline(always)]
    pub fn newest(&self) -> Released {
        Released(u32::try_from(self.nodes.len() - 1).expect("the room runs out first"))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }

    /// Adds a release by a thread that has acquired `parents`.
    #[inline(always)]
    pub fn release(&mut self, past: Past, parents: [Released; 2]) -> Released {
        self.nodes.push(Node { past, parents });
        self.newest()
    }

    /// Removes the newest node, which must be a release that nothing has been told of.
    pub fn retract(&mut self) {
        self.nodes.pop();
    }

    #[inline(always)]
    pub fn union(&mut self, a: Released, b: Released) -> Released {
        let (older, newer) = (a.min(b), a.max(b));
        if older == newer || older == Released::NOTHING || self.node(newer).parents.contains(&older)
        {
            return newer;
        }
        if self.last_union.0 != [newer, older] {
            let past = empty_past(self.node(self.newest()).past.end);
            self.last_union = ([newer, older], self.release(past, [newer, older]));
        }
        self.last_union.1
    }

    #[inline(always)]
    fn node(&self, released: Released) -> &Node {
        &self.nodes[released.0 as usize]
    }

    /// Whether `access` is in the last release of `released`, or of what that joins or follows.
    #[inline(always)]
    pub fn is_in_last(&self, released: Released, access: Stamp, order: &Order) -> bool {
        let Node { past, parents: [newer, _] } = self.node(released);
        order.is_in(access, past) || order.is_in(access, &self.node(*newer).past)
    }

    /// Whether `access` is among `released`.
    #[inline]
    pub fn includes(&mut self, released: Released, access: Stamp, order: &Order) -> bool {
        if released != self.clock.root || released == Released::NOTHING {
            if let Some(answer) = self.search_near(released, access, order) {
                return answer;
            }
            self.move_clock(released);
        }
        self.search_far(access, order)
    }

    #[inline]
    fn search_near(&self, root: Released, access: Stamp, order: &Order) -> Option<bool> {
        let (mut queue, mut next, mut len) = ([root; NEAR_NODES], 0, 1);
        while next < len {
            let Node { past, parents } = self.node(queue[next]);
            if order.is_in(access, past) {
                return Some(true);
            } else if past.end > access {
                *queue.get_mut(len..)?.first_chunk_mut()? = *parents;
                len += parents.len();
            }
            next += 1;
        }
        Some(false)
    }

    /// Keeps what the clock has, if `root` includes it. So a chain of releases is walked once.
    fn move_clock(&mut self, root: Released) {
        if !self.leads(root, self.clock.root) {
            self.clock.generation += 1;
            self.clock.frontier.clear();
        }
        self.clock.root = root;
        self.clock.marks.resize(self.nodes.len(), 0);
        self.clock.reach(root);
    }

    fn leads(&self, from: Released, to: Released) -> bool {
        let (mut pending, mut last) = (BinaryHeap::from([from]), None);
        while let Some(next) = pending.pop().filter(|&next| next >= to && to != Released::NOTHING) {
            if next == to {
                return true;
            } else if last.replace(next) != Some(next) {
                pending.extend(self.node(next).parents);
            }
        }
        false
    }

    fn search_far(&mut self, access: Stamp, order: &Order) -> bool {
        let (clock, block) = (&mut self.clock, order.block_of(access));
        while !clock.includes(block, access, order) {
            let Some(Node { past, parents }) =
                clock.frontier.peek().map(|it| &self.nodes[it.0 as usize])
            else {
                return false;
            };
            if past.end <= access {
                return false;
            }
            clock.frontier.pop();
            clock.add(past, order);
            parents.iter().for_each(|&parent| clock.reach(parent));
        }
        true
    }
}

impl Clock {
    fn reach(&mut self, node: Released) {
        if std::mem::replace(&mut self.marks[node.0 as usize], self.generation) != self.generation {
            self.frontier.push(node);
        }
    }

    fn add(&mut self, past: &Past, order: &Order) {
        if past.block_start == Stamp::LAST {
            return;
        }
        let block = grown(&mut self.blocks, order.block_of(past.end));
        if block.generation != self.generation {
            *block = BlockClock { generation: self.generation, ..BlockClock::default() };
        }
        let advance = |time: &mut Stamp, to: Stamp| *time = to.max(*time);
        advance(&mut block.all, past.block_barrier);
        advance(grown(&mut block.warps, order.warp_of(past.end)), past.warp_barrier);
        advance(grown(&mut block.threads, past.end.thread()), past.end);
    }

    fn includes(&self, block: usize, access: Stamp, order: &Order) -> bool {
        let is_later = |time: &Stamp| *time > access;
        self.blocks.get(block).is_some_and(|block| {
            block.generation == self.generation
                && (is_later(&block.all)
                    || block.threads.get(access.thread()).is_some_and(is_later)
                    || block.warps.get(order.warp_of(access)).is_some_and(is_later))
        })
    }
}

fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}
