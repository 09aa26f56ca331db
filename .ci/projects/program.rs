//! A program with no kernel of its own, which uses those of `library.rs`.

use kernite::prelude::*;

embed_kernels!();

fn main() -> kernite::Result<()> {
    let device = Device::best()?;
    let mut samples = device.upload(&[1.0, 2.0, 3.0])?;
    filters::amplify(&mut samples, filters::Gain(2.0), 2)?;
    filters::map::launch(&device, Grid::cover(3), |x| filters::clip(x), &mut samples)?;
    assert_eq!(samples.to_vec()?, [5.0, 9.0, 10.0]);

    for name in ["filters::scale<1>", "filters::scale<2>", "filters::map<tool::"] {
        let kernel = kernite::kernels().into_iter().find(|kernel| kernel.name().starts_with(name));
        let targets = Vec::from_iter(kernel.expect(name).images().map(|image| image.target()));
        assert!(targets.contains(&"sm_70") && targets.contains(&"gfx950"), "{name}: {targets:?}");
    }
    Ok(())
}
