//! Trilinear filtering of textures that lie in a buffer, each with its own rule for its edges.

use glam::Vec2;

use crate::prelude::*;

const MOST_LEVELS: usize = 12;

type Texel = [u8; 4];
type Colour = [f32; 4];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Edge {
    Clamp,
    Repeat,
    Mirror,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Image {
    width: u32,
    height: u32,
    edge: Edge,
    levels: u32,
    starts: [u32; MOST_LEVELS],
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Fragment {
    place: Vec2,
    /// How the place changes to the next pixel along each axis of the screen.
    steps: [Vec2; 2],
    image: u32,
}

impl Edge {
    fn fold(self, index: i32, len: i32) -> usize {
        let folded = match self {
            Self::Clamp => index.clamp(0, len - 1),
            Self::Repeat => index.rem_euclid(len),
            Self::Mirror => {
                let phase = index.rem_euclid(2 * len);
                phase.min(2 * len - 1 - phase)
            }
        };
        folded as usize
    }
}

fn mix(a: Colour, b: Colour, share: f32) -> Colour {
    std::array::from_fn(|k| a[k] + (b[k] - a[k]) * share)
}

impl Image {
    fn size(&self, level: usize) -> [i32; 2] {
        [self.width, self.height].map(|it| (it >> level).max(1) as i32)
    }

    fn bilinear(&self, texels: &[Texel], level: usize, place: Vec2) -> Colour {
        let [width, height] = self.size(level);
        let texels = &texels[self.starts[level] as usize..];
        let exact = place * Vec2::new(width as f32, height as f32) - 0.5;
        let (corner, share) = (exact.floor().as_ivec2(), exact - exact.floor());
        let columns = [corner.x, corner.x + 1].map(|x| self.edge.fold(x, width));
        let [upper, lower] = [corner.y, corner.y + 1].map(|y| {
            let row = self.edge.fold(y, height) * width as usize;
            let [left, right] = columns.map(|x| texels[row + x].map(f32::from));
            mix(left, right, share.x)
        });
        mix(upper, lower, share.y)
    }
}

fn sample(texels: &[Texel], images: &[Image], fragment: &Fragment) -> Colour {
    let image = &images[fragment.image as usize];
    let size = Vec2::new(image.width as f32, image.height as f32);
    let [across, down] = fragment.steps.map(|it| (it * size).length_squared());
    let detail = (0.5 * across.max(down).log2()).clamp(0.0, (image.levels - 1) as f32);
    let (level, share) = (detail as usize, detail.fract());
    let mut colour = image.bilinear(texels, level, fragment.place);
    if share > 0.0 {
        colour = mix(colour, image.bilinear(texels, level + 1, fragment.place), share);
    }
    colour.map(|it| it * (1.0 / 255.0))
}

#[kernel(block = 256)]
fn mipmap(texels: &[Texel], images: &[Image], fragments: &[Fragment], colours: Disjoint<Colour>) {
    for (i, colour) in colours {
        *colour = sample(texels, images, &fragments[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, mut rng, mut total) = (trial.size(3 << 22), trial.rng(), 0);
    let images = (0..24).map(|i| {
        let (width, height) = (rng.u32(100..600), rng.u32(100..600));
        let (edge, levels) = ([Edge::Clamp, Edge::Repeat, Edge::Mirror][i % 3], 7);
        let mut image = Image { width, height, edge, levels, starts: [0; MOST_LEVELS] };
        for level in 0..levels as usize {
            image.starts[level] = total;
            total += image.size(level).iter().product::<i32>() as u32;
        }
        image
    });
    let images = trial.upload(images.collect())?;
    let texels = trial.random(total as usize, |rng| rng.u32(..).to_le_bytes())?;
    // A run of pixels shows one surface.
    let fragments = trial.upload(trial.draw(n, |_, i| {
        let rng = &mut Rng::with_seed(i as u64 / 50);
        let reach = rng.between(-9.0, -5.0).exp2();
        let steps = [(); 2].map(|()| Vec2::from(rng.array(-reach, reach)));
        let place = Vec2::from(rng.array(-0.5, 1.5)) + steps[0] * (i % 50) as f32;
        Fragment { place, steps, image: rng.u32(..images.len() as u32) }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 4]),
        ours: &|device, grid, to| {
            mipmap::launch(device, grid, &texels.buffer, &images.buffer, &fragments.buffer, to)
        },
        twin: &[&texels, &images, &fragments, &n],
        expected: &|i| sample(&texels, &images, &fragments[i]),
        agreement: within(1e-3),
    })
}
