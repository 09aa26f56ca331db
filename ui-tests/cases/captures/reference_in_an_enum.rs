use kernite::prelude::*;

#[derive(Clone, Copy)]
struct Settings {
    name: Option<&'static str>,
}

impl Settings {
    fn initial(self) -> u8 {
        self.name.map_or(0, |name| name.as_bytes()[0])
    }
}

#[kernel]
fn store(value: impl Fn() -> u8, out: &[Slot<u8>]) {
    out[0].set(value());
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let settings = Settings { name: Some("blur") };
    store::launch(&device, Grid::cover(1), move || settings.initial(), &mut device.zeroed(1)?)
}
