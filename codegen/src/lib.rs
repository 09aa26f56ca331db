//! x
mod outcome;
pub use outcome::*;
pub struct Invocation;
impl Invocation {
    pub fn crate_key(&self) -> u32 {
        1
    }
}
pub enum Role {
    Bystander,
    DevicePass(Invocation),
    Build(Invocation),
}
impl Role {
    pub fn of_this_process() -> Self {
        Role::Bystander
    }
}
pub fn build_in_child(_: &Invocation, _: &std::path::Path) -> Outcome {
    todo!()
}
pub fn serve() -> ! {
    todo!()
}
pub fn digest(b: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(b)
}
