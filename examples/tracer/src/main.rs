//! `kernite-tracer [FILE.png] [SAMPLES]` renders a still life on the best device.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use kernite::Device;
use kernite_tracer::{render, still_life};

const SIZE: (usize, usize) = (640, 360);
const USAGE: &str = "usage: kernite-tracer [FILE.png] [SAMPLES]";

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let path = PathBuf::from(arguments.next().unwrap_or("still-life.png".into()));
    let samples = arguments.next().unwrap_or("256".into());
    ensure!(arguments.next().is_none() && !path.to_string_lossy().starts_with('-'), USAGE);
    let samples: NonZero<u32> = (samples.to_string_lossy().trim().parse())
        .with_context(|| format!("{samples:?} is not a number of samples\n{USAGE}"))?;

    let (device, start) = (Device::best()?, Instant::now());
    let bar = ProgressBar::new(samples.get().into());
    let picture = render(&device, &still_life(), SIZE, samples.get(), &mut || bar.inc(1))?;
    bar.finish_and_clear();
    let elapsed = start.elapsed();

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIZE.0 as u32, SIZE.1 as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(picture.as_flattened())?;
    std::fs::write(&path, file).with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}: {samples} samples a pixel on {device}, in {elapsed:.2?}", path.display());
    Ok(())
}
