//! The results as Markdown.

/// What limits a kernel.
#[derive(Clone, Copy)]
pub enum Work {
    /// The least traffic to memory.
    Bytes(usize),
    /// Floating-point operations.
    Operations(usize),
    /// Neither, or not known.
    Other,
}

/// Times are in milliseconds.
pub struct Row {
    /// The kernel.
    pub name: String,
    /// Its problem, in words.
    pub size: String,
    /// What limits it.
    pub work: Work,
    /// Kernite's time.
    pub ours: f64,
    /// The time of a second form of the kernel, such as one without checks.
    pub variant: Option<f64>,
    /// The rival's time.
    pub theirs: Option<f64>,
}

impl Row {
    /// Kernite's speed against the rival.
    pub fn speed(&self) -> Option<f64> {
        Some(self.theirs? / self.ours)
    }

    fn slowdown_by_checks(&self) -> Option<f64> {
        Some(self.ours / self.variant?)
    }
}

/// The geometric mean of `ratio` for each kernel, over its sizes.
pub fn by_kernel(rows: &[Row], ratio: impl Fn(&Row) -> Option<f64>) -> Vec<(&str, f64)> {
    let kernels = rows.chunk_by(|a, b| a.name == b.name);
    let mean = |sizes: &[Row]| geometric_mean(sizes.iter().filter_map(&ratio).collect());
    kernels.filter_map(|sizes| Some((&*sizes[0].name, mean(sizes)?))).collect()
}

/// `None` if there are no values.
pub fn geometric_mean(values: Vec<f64>) -> Option<f64> {
    let logarithms: f64 = values.iter().map(|value| value.ln()).sum();
    (!values.is_empty()).then(|| (logarithms / values.len() as f64).exp())
}

/// `copy_rate` is in GB/s.
pub fn table(rows: &[Row], rival: &str, copy_rate: f64) -> String {
    let speed = |ratio: Option<f64>| ratio.map(|it| format!("{it:.2}×")).unwrap_or_default();
    let cost = |ratio: Option<f64>| {
        ratio.map(|it| format!("{:+.1}%", 100.0 * (it - 1.0))).unwrap_or_default()
    };
    let mut table = format!(
        "| Kernel | Size | Kernite, ms | {rival}, ms | Speed against {rival} | Cost of checks | Rate |\n\
         | --- | --- | --- | --- | --- | --- | --- |\n"
    );
    for row @ Row { name, size, ours, .. } in rows {
        let theirs = row.theirs.map(|it| format!("{it:.3}")).unwrap_or_default();
        let rate = match row.work {
            Work::Bytes(bytes) => format!("{:.2}× a copy", bytes as f64 / ours / 1e6 / copy_rate),
            Work::Operations(count) => format!("{:.1} TFLOP/s", count as f64 / ours / 1e9),
            Work::Other => String::new(),
        };
        let (speed, cost) = (speed(row.speed()), cost(row.slowdown_by_checks()));
        table +=
            &format!("| {name} | {size} | {ours:.3} | {theirs} | {speed} | {cost} | {rate} |\n");
    }
    let overall = |ratio: fn(&Row) -> Option<f64>| {
        geometric_mean(by_kernel(rows, ratio).into_iter().map(|(_, mean)| mean).collect())
    };
    let (speed, cost) = (speed(overall(Row::speed)), cost(overall(Row::slowdown_by_checks)));
    table + &format!("| Geometric mean | | | | {speed} | {cost} | |\n")
}
