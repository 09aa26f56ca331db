//! The fourth ten kernels.

mod barnes_hut;
mod bond_yield;
mod box_overlap;
mod charge_deposit;
mod equaliser;
mod json_scan;
mod miller_rabin;
mod motion_search;
mod quantised_gemv;
mod radix_split;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    barnes_hut,
    bond_yield,
    box_overlap,
    charge_deposit,
    equaliser,
    json_scan,
    miller_rabin,
    motion_search,
    quantised_gemv,
    radix_split
];
