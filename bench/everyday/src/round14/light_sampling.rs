//! Picks one of many glowing triangles for each pixel, by resampling candidates in a reservoir.

use glam::Vec3;

use crate::prelude::*;

const CANDIDATES: usize = 24;
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Light {
    corner: Vec3,
    edges: [Vec3; 2],
    radiance: Vec3,
}

/// A column of Walker's table, which draws lights in proportion to their power.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Alias {
    threshold: f32,
    other: u32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Surface {
    position: Vec3,
    normal: Vec3,
    albedo: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Choice {
    light: u32,
    place: [f32; 2],
    weight: f32,
}

impl Choice {
    const DARK: Self = Self { light: u32::MAX, place: [0.0; 2], weight: 0.0 };
}

impl Value for Choice {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        (self.light, self.place) == (expected.light, expected.place)
            && self.weight.agrees(expected.weight, tolerance)
    }
}

struct Random(u32);

impl Random {
    fn uniform(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let mixed = (self.0 ^ self.0 >> 15).wrapping_mul(0x9e37_79b1);
        (mixed >> 8) as f32 / (1 << 24) as f32
    }
}

impl Surface {
    /// What it would reflect from a point of a light with no shadows. `None` if either faces away.
    fn reflects(&self, light: &Light, [u, v]: [f32; 2]) -> Option<f32> {
        let towards = light.corner + u * light.edges[0] + v * light.edges[1] - self.position;
        let facing = light.edges[0].cross(light.edges[1]);
        let (arriving, leaving) = (self.normal.dot(towards), -facing.dot(towards));
        (arriving > 0.0 && leaving > 0.0).then(|| {
            let geometry =
                arriving * leaving / (facing.length() * towards.length_squared().powi(2));
            (self.albedo * light.radiance).dot(LUMINANCE) * geometry
        })
    }
}

#[derive(KernelArgs)]
struct Scene<'a> {
    lights: &'a [Light],
    aliases: &'a [Alias],
    power: f32,
}

impl Scene<'_> {
    fn candidate(&self, random: &mut Random) -> (u32, [f32; 2]) {
        let column = (random.uniform() * self.aliases.len() as f32) as usize;
        let Alias { threshold, other } = self.aliases[column];
        let light = if random.uniform() < threshold { column as u32 } else { other };
        let (u, v) = (random.uniform(), random.uniform());
        (light, if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] })
    }

    fn choose(&self, surface: &Surface, pixel: usize) -> Option<Choice> {
        let mut random = Random((pixel as u32).wrapping_mul(0x85eb_ca6b));
        let (mut kept, mut total) = (None, 0.0);
        for _ in 0..CANDIDATES {
            let ((index, place), luck) = (self.candidate(&mut random), random.uniform());
            let light = &self.lights[index as usize];
            let Some(target) = surface.reflects(light, place) else { continue };
            let weight = target * self.power / light.radiance.dot(LUMINANCE);
            total += weight;
            if luck * total < weight {
                kept = Some((index, place, target));
            }
        }
        let (light, place, target) = kept?;
        Some(Choice { light, place, weight: total / (CANDIDATES as f32 * target) })
    }
}

#[kernel(block = 128)]
fn light_sampling(scene: Scene, surfaces: &[Surface], choices: Disjoint<Choice>) {
    for (pixel, choice) in choices {
        *choice = scene.choose(&surfaces[pixel], pixel).unwrap_or(Choice::DARK);
    }
}

fn alias_table(powers: &[f32], total: f32) -> Vec<Alias> {
    let column = |(it, other)| Alias { threshold: it * powers.len() as f32 / total, other };
    let mut table: Vec<_> = powers.iter().zip(0..).map(column).collect();
    let (mut poor, mut rich): (Vec<_>, Vec<_>) =
        (0..table.len()).partition(|&i| table[i].threshold < 1.0);
    while let (Some(taker), Some(giver)) = (poor.pop(), rich.pop()) {
        table[taker].other = giver as u32;
        table[giver].threshold -= 1.0 - table[taker].threshold;
        if table[giver].threshold < 1.0 { poor.push(giver) } else { rich.push(giver) }
    }
    table
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let lights = trial.random(1 << 14, |rng| Light {
        corner: rng.array(-20.0, 20.0).into(),
        edges: [(); 2].map(|()| rng.array(-0.5, 0.5).into()),
        radiance: rng.array(0.1, 5.0).into(),
    })?;
    let area = |it: &Light| 0.5 * it.edges[0].cross(it.edges[1]).length();
    let powers: Vec<_> = lights.iter().map(|it| area(it) * it.radiance.dot(LUMINANCE)).collect();
    let power = powers.iter().sum();
    let aliases = trial.upload(alias_table(&powers, power))?;
    let surfaces = trial.random(n, |rng| Surface {
        position: rng.array(-15.0, 15.0).into(),
        normal: Vec3::from(rng.array(-1.0, 1.0)).normalize_or(Vec3::Z),
        albedo: rng.array(0.1, 0.9).into(),
    })?;
    let scene = Scene { lights: &lights, aliases: &aliases, power };
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, Choice { weight: f32::NAN, ..Choice::DARK }),
        ours: &|device, grid, to| {
            let scene = SceneArgs { lights: &lights.buffer, aliases: &aliases.buffer, power };
            light_sampling::launch(device, grid, scene, &surfaces.buffer, to)
        },
        twin: &[&lights, &aliases, &aliases.len(), &power, &surfaces, &n],
        expected: &|i| scene.choose(&surfaces[i], i).unwrap_or(Choice::DARK),
        agreement: within(1e-3).but_for(0.002),
    })
}
