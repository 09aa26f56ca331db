use kernite::prelude::*;

#[kernel]
fn sort(rows: Disjoint<[u32; 4096]>) {
    for (_, row) in rows {
        row.sort();
    }
}

fn main() {}
