use kernite::prelude::*;

#[kernel]
fn check<T: PartialEq>(left: T, right: T) {
    assert!(left == right);
}

fn main() -> kernite::Result<()> {
    check::<&str>::launch(&Device::cpu(), Grid::cover(1), "a", "b")
}
