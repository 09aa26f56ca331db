//! The `wgmma`s that a warp has in flight. They read their factors at the wait that covers them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lanes::{Lanes, Misuse, Row, WARP, misuse};
use super::warp::{Stop, Warp};

const GROUP_WARPS: usize = 4;

type Compute = Box<dyn FnOnce(&[u8], &mut [Row]) + Send>;

pub struct Product {
    pub line: u32,
    /// Of its sums.
    pub rows: Arc<[u32]>,
    /// Updates the sums, given the shared memory.
    pub compute: Compute,
}

#[derive(Default)]
pub struct Products {
    /// Each with the number of groups that have been committed since.
    pending: Vec<(u64, Product)>,
    /// The true values of the rows that hold noise, and how many products have yet to add to each.
    hidden: BTreeMap<u32, (Row, usize)>,
    /// Where those rows count from.
    frame: usize,
    started: u64,
    last_line: u32,
}

impl Products {
    pub fn commit(&mut self) {
        self.pending.iter_mut().for_each(|(age, _)| *age += 1);
    }
}

impl Lanes<'_, '_, '_> {
    pub fn start_product(&mut self, product: Product) -> Result<(), Box<Misuse>> {
        self.check_frame()?;
        let products = &mut self.warp.products;
        for &row in &*product.rows {
            let values = &mut self.registers[row as usize];
            products.hidden.entry(row).or_insert((*values, 0)).1 += 1;
            self.block.world.noise.fill(bytemuck::cast_slice_mut(values));
        }
        (products.frame, products.last_line) = (self.current.rows, product.line);
        products.started += 1;
        products.pending.push((0, product));
        Ok(())
    }

    /// Completes all but the last `groups` that are committed.
    pub fn finish_products(&mut self, groups: u64) -> Result<(), Box<Misuse>> {
        self.check_frame()?;
        let Products { pending, hidden, .. } = &mut self.warp.products;
        for (_, Product { rows, compute, .. }) in pending.extract_if(.., |(age, _)| *age > groups) {
            let mut sums = Vec::from_iter(rows.iter().map(|row| hidden[row].0));
            compute(self.block.shared(), &mut sums);
            for (&row, values) in rows.iter().zip(sums) {
                hidden.entry(row).and_modify(|it| *it = (values, it.1 - 1));
            }
        }
        hidden.retain(|&row, &mut (values, writers)| {
            if writers == 0 {
                self.registers[row as usize] = values;
            }
            writers > 0
        });
        Ok(())
    }

    fn check_frame(&self) -> Result<(), Box<Misuse>> {
        if self.warp.products.pending.is_empty() || self.warp.products.frame == self.current.rows {
            return Ok(());
        }
        misuse(self.leader(), "the simulator lacks products that are in flight across a call")
    }
}

/// The warps of a block that has ended must have started as many products as the others of their group.
pub fn check_whole_groups(warps: &[Warp]) -> Result<(), Stop> {
    for warp in warps.iter().filter(|warp| warp.state.products.started > 0) {
        let (index, Products { started, last_line, .. }) = (warp.state.index, &warp.state.products);
        let group = warps.iter().filter(|it| it.state.index / GROUP_WARPS == index / GROUP_WARPS);
        if group.filter(|it| it.state.products.started >= *started).count() < GROUP_WARPS {
            let cause =
                "an illegal instruction: a whole warp of the group has missed a product".into();
            return Err(Stop { rank: index * WARP, line: *last_line, cause });
        }
    }
    Ok(())
}
