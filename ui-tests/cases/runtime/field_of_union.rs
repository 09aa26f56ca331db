union Bits {
    flag: bool,
    byte: u8,
}

fn main() {
    kernite::field!(Bits, byte);
}
