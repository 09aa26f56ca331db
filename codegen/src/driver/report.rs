//! Lists by source line what each entry point checks in loops, and what it keeps in local memory.

use std::collections::{BTreeMap, BTreeSet};

use super::job::{Entry, Job};
use crate::analysis::findings::Findings;
use crate::kernel::Lowered;
use crate::{Location, Proof};

/// A section for each entry point. Targets that have the same text share one.
pub fn findings(job: &Job) -> String {
    let mut sections: Vec<(Vec<&str>, String)> = Vec::new();
    for (target, entry) in job.ready() {
        for text in entry.built.findings.iter().map(|it| section(it, entry, &job.lowered)) {
            match sections.iter_mut().find(|(_, other)| *other == text) {
                Some((targets, _)) => targets.push(target.processor),
                None => sections.push((vec![target.processor], text)),
            }
        }
    }
    sections
        .into_iter()
        .map(|(targets, text)| format!("\n{}: {text}", targets.join(", ")))
        .collect()
}

fn section(findings: &Findings, Entry { built, usage }: &Entry, kernel: &Lowered) -> String {
    let mut text = match &built.proof {
        Proof::Absent(reason) => format!("the only entry point is the general one, as {reason}\n"),
        _ if findings.is_proved => "the proved entry point\n".into(),
        _ => "the general entry point\n".into(),
    };
    // A back end can still find room in registers.
    let has_stack = usage.stack_bytes.max(built.stack_bytes) > 0;
    let local = if has_stack { arrays(findings, kernel, 0) } else { Rows::new() };
    let shared = Some(("shared memory", arrays(findings, kernel, 1))).filter(|it| !it.1.is_empty());
    for (title, rows) in [("checks in loops", checks(findings, kernel)), ("local memory", local)]
        .into_iter()
        .chain(shared)
    {
        text += &format!("  {title}:{}\n", if rows.is_empty() { " none" } else { "" });
        for (line, row) in rows {
            text += &format!("    {}: {row}\n", line.map_or("no line".into(), Location::to_string));
        }
    }
    text
}

type Rows<'a> = BTreeSet<(Option<&'a Location>, String)>;

/// The checks of one line share a row if they share a reason, as a library's call can have dozens.
fn checks<'a>(findings: &Findings, kernel: &'a Lowered) -> Rows<'a> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(site, ref reason) in &findings.checks {
        for line in &kernel.site_lines[site as usize] {
            groups.entry((line, reason)).or_default().push(&kernel.sites[site as usize].message);
        }
    }
    let rows = groups.into_iter().map(|((line, reason), messages)| match messages[..] {
        [message] => (Some(line), format!("{message:?} stays, as {reason}")),
        _ => (Some(line), format!("each of {} checks stays, as {reason}", messages.len())),
    });
    rows.collect()
}

/// The parts and copies of a variable share a row, and so do the unnamed ones of a line.
///
/// `memory` chooses among the bytes of each.
fn arrays<'a>(findings: &Findings, kernel: &'a Lowered, memory: usize) -> Rows<'a> {
    let place = |number: u32| &kernel.places[number as usize];
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for array in findings.arrays.iter().filter(|it| it.bytes[memory] > 0) {
        let own = array.place.map(place);
        let mut lines = BTreeSet::from_iter(own.iter().flat_map(|it| &it.lines).map(Some));
        lines.extend(lines.is_empty().then_some(None));
        for line in lines {
            groups.entry((line, own.and_then(|it| it.variable.as_ref()))).or_default().push(array);
        }
    }
    let rows = groups.into_iter().map(|((line, name), arrays)| {
        let bytes: usize = arrays.iter().map(|array| array.bytes[memory]).sum();
        let largest =
            arrays.iter().max_by_key(|array| array.bytes[memory]).expect("a group has one");
        let causes = BTreeSet::from_iter(largest.causes.iter().flat_map(|&it| &place(it).lines));
        let causes = Vec::from_iter(causes.into_iter().map(Location::to_string)).join(", ");
        let at = if causes.is_empty() { "" } else { " at " };
        let name = name.map_or("a temporary".into(), |name| format!("`{name}`"));
        (line, format!("{name} takes {bytes} bytes, as {}{at}{causes}", largest.reason))
    });
    rows.collect()
}
