fn main() {
    let _: kernite::Result<usize> = kernite::specialize!((2, 3), [(2, 3), 4], |P, Q| Ok(P + Q));
}
