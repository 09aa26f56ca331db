use kernite::prelude::*;
use kernite::{Globals, Resident, field};

#[derive(Globals)]
struct Scene {
    rays: Resident<AtomicU32>,
}

#[constant]
static SCENE: Scene = Scene { rays: Resident::EMPTY };

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    SCENE.bind(&device, field!(Scene, rays), &device.zeroed::<u32>(1)?)
}
