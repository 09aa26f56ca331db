//! Reads a kernel's stack from its PTX. Registers and spills are decided when that is loaded.

use crate::target::Usage;

pub fn read(code: &[u8]) -> Usage {
    let ptx = String::from_utf8_lossy(code);
    let (entry_points, others): (Vec<_>, Vec<_>) =
        ptx.split("\n}\n").partition(|function| function.contains(".entry "));
    let own = entry_points.into_iter().map(frame_bytes).max().unwrap_or(0);
    let stack_bytes = own + others.into_iter().map(frame_bytes).sum::<usize>();
    Usage { registers: "set by the driver".into(), stack_bytes }
}

fn frame_bytes(function: &str) -> usize {
    let frames = function.lines().filter(|line| line.trim_start().starts_with(".local"));
    frames.filter_map(|frame| frame.split(['[', ']']).nth(1)?.parse::<usize>().ok()).sum()
}
