//! The accesses of one kind to one cell that need not be ordered among themselves, such as reads.
//!
//! Each cell keeps two from far apart: where barriers order both before an access, they order all
//! the others too. An atomic can hand over any subset, so a kernel that releases lists the others.

use std::ops::Range;
use std::ptr;

use super::handovers::Handovers;
use super::history::Released;
use super::order::{Order, Stamp};
use super::shadow::Touch;

const RECENT_LINKS: usize = 64;

pub struct Crowd {
    pub pair: [Touch; 2],
    pub rest: List,
    /// The times of the accesses that count.
    pub times: Range<Stamp>,
}

/// Accesses, from the newest. The default has none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct List(u32);

struct Link {
    touch: Touch,
    rest: List,
    /// Something that is known to include the whole list from here.
    among: Released,
}

/// The lists of many cells. Those that the same threads read, as in a row of a matrix, share one.
pub struct Lists {
    links: Vec<Link>,
    recent: [List; RECENT_LINKS],
}

impl Default for Lists {
    fn default() -> Self {
        let end = Link { touch: Touch::default(), rest: List::default(), among: Released::NOTHING };
        Self { links: vec![end], recent: [List::default(); _] }
    }
}

impl Lists {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.links[..])
    }

    pub fn clear(&mut self) {
        self.links.truncate(1);
        self.recent.fill(List::default());
    }

    #[inline(always)]
    pub fn push(&mut self, rest: List, touch: Touch) -> List {
        if self.links[rest.0 as usize].touch.stamp == touch.stamp {
            return rest;
        }
        let place = |touch: Touch| touch.at.map_or(0, |at| ptr::from_ref(at).addr());
        let recent = &mut self.recent[(rest.0 as usize + place(touch) / 8) % RECENT_LINKS];
        let link = &self.links[recent.0 as usize];
        if (link.rest, link.touch.stamp, place(link.touch)) != (rest, touch.stamp, place(touch)) {
            *recent = List(u32::try_from(self.links.len()).expect("the room runs out first"));
            self.links.push(Link { touch, rest, among: Released::NOTHING });
        }
        *recent
    }
}

impl Crowd {
    /// An access that does not happen before what `thread` does now.
    pub fn find_race(
        self,
        thread: usize,
        order: &Order,
        handovers: &mut Option<Handovers>,
        Lists { links, .. }: &mut Lists,
    ) -> Option<Touch> {
        let is_unordered =
            |it: &Touch| self.times.contains(&it.stamp) && !order.precedes(it.stamp, thread);
        let mut pair = self.pair.into_iter().filter(is_unordered).peekable();
        let Some(handovers) = handovers.as_mut().filter(|_| pair.peek().is_some()) else {
            return pair.next();
        };
        if let Some(touch) = pair.find(|it| !handovers.has_acquired(thread, it.stamp, order)) {
            return Some(touch);
        }
        let (acquired, mut list, mut acquired_tail) =
            (handovers.acquired(thread), self.rest, self.rest);
        while let Link { touch, rest, among } = links[list.0 as usize]
            && list != List::default()
            && among != acquired
        {
            if !handovers.has_acquired(thread, touch.stamp, order) {
                if is_unordered(&touch) {
                    return Some(touch);
                }
                acquired_tail = rest;
            }
            list = rest;
        }
        // The other threads of the block, and the cells that share the list, need not walk it again.
        links[acquired_tail.0 as usize].among = acquired;
        None
    }
}
