//! Prints the figures of `docs/building.md`: `cargo run -p kernite-bench-build`.

mod project;
mod sources;

use anyhow::{Result, ensure};

use self::project::{Cost, Project};

const KERNELS: usize = 50;
const DEFAULT_TARGETS: usize = 7;
const REVISIONS: usize = 7;

fn main() -> Result<()> {
    let project = Project::new()?;
    println!("first build, one kernel: {}", project.cargo("build", &sources::kernels(1, 0))?);
    edits(&project)?;
    checks(&project)?;
    scale(&project)?;
    let release = Project::new()?.cargo("build --release", &sources::kernels(1, 0))?;
    println!("first build, one kernel, --release: {release}");
    Ok(())
}

/// The median cost of a revision, after one that is not counted.
fn median(mut revise: impl FnMut(usize) -> Result<Cost>) -> Result<Cost> {
    revise(0)?;
    let mut costs = (1..=REVISIONS).map(revise).collect::<Result<Vec<_>>>()?;
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(costs[REVISIONS / 2])
}

fn edits(project: &Project) -> Result<()> {
    let cost = median(|revision| project.cargo("build", &sources::kernels(KERNELS, revision)))?;
    println!("edit one kernel of {KERNELS}: {cost}");

    let (before, mut generated) = (project.images()?, 0);
    ensure!(before.len() == KERNELS * DEFAULT_TARGETS, "the cache has {} images", before.len());
    let cost = median(|revision| {
        let host = format!("pub fn host() -> usize {{ {revision} }}{}", "\n".repeat(revision + 1));
        let cost = project.cargo("build", &(host + &sources::kernels(KERNELS, REVISIONS)))?;
        generated += project.images()?.difference(&before).count();
        Ok(cost)
    })?;
    println!("edit host code above them: {cost}, {generated} images generated");
    Ok(())
}

fn checks(project: &Project) -> Result<()> {
    let program = sources::kernels(KERNELS, 0);
    let with = Project::new()?.cargo("check", &program)?;
    let without = Project::new()?.cargo("check", &sources::without_macro(&program))?;
    let ratio = with.seconds / without.seconds;
    println!("first check of {KERNELS}: {with}; without the macro {without}; {ratio:.2}×");

    for count in [1, KERNELS] {
        let program = |revision| sources::kernels(count, revision);
        let with = median(|revision| project.cargo("check", &program(revision)))?;
        let without =
            median(|revision| project.cargo("check", &sources::without_macro(&program(revision))))?;
        let ratio = with.seconds / without.seconds;
        println!("check {count} after an edit: {with}; without the macro {without}; {ratio:.2}×");
    }
    Ok(())
}

fn scale(project: &Project) -> Result<()> {
    let build = |count| -> Result<f64> {
        project.forget()?;
        let cost = project.cargo("build", &sources::instances(count))?;
        ensure!(project.images()?.len() == count * DEFAULT_TARGETS, "some images are missing");
        println!("{count} instances: {cost}, {} MB", cost.peak_bytes / 1_000_000);
        Ok(cost.seconds)
    };
    let (few, many) = (build(KERNELS)?, build(10 * KERNELS)?);
    println!("ten times the instances: {:.1}× the time", many / few);
    Ok(())
}
