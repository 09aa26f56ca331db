//! The closest hit of each ray in a bounding volume hierarchy of triangles.

use glam::Vec3;

use crate::prelude::*;

/// A leaf has `count` triangles from `first` on. Any other node has two children there.
#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Node {
    low: [f32; 3],
    first: u32,
    high: [f32; 3],
    count: u32,
}

type Triangle = [[f32; 3]; 3];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Ray {
    origin: [f32; 3],
    direction: [f32; 3],
}

#[derive(Clone, Copy, Debug, DeviceCopy, PartialEq)]
#[repr(C)]
struct Hit {
    distance: f32,
    triangle: u32,
}

fn closest_hit(nodes: &[Node], triangles: &[Triangle], ray: &Ray) -> Hit {
    let (origin, direction) = (Vec3::from(ray.origin), Vec3::from(ray.direction));
    let inverse = direction.recip();
    let mut closest = Hit { distance: f32::INFINITY, triangle: u32::MAX };
    let mut stack = [0_u32; 32];
    let mut depth = 1;
    while depth > 0 {
        depth -= 1;
        let node = &nodes[stack[depth] as usize];
        let to_low = (Vec3::from(node.low) - origin) * inverse;
        let to_high = (Vec3::from(node.high) - origin) * inverse;
        let entry = to_low.min(to_high).max_element().max(0.0);
        let exit = to_low.max(to_high).min_element().min(closest.distance);
        if entry > exit {
            continue;
        }
        if node.count == 0 {
            stack[depth] = node.first + 1;
            stack[depth + 1] = node.first;
            depth += 2;
            continue;
        }
        for triangle in node.first..node.first + node.count {
            let [a, b, c] = triangles[triangle as usize].map(Vec3::from);
            let (ab, ac) = (b - a, c - a);
            let p = direction.cross(ac);
            let determinant = ab.dot(p);
            if determinant.abs() < 1e-9 {
                continue;
            }
            let (scale, offset) = (1.0 / determinant, origin - a);
            let u = offset.dot(p) * scale;
            if !(0.0..=1.0).contains(&u) {
                continue;
            }
            let q = offset.cross(ab);
            let v = direction.dot(q) * scale;
            if v < 0.0 || u + v > 1.0 {
                continue;
            }
            let distance = ac.dot(q) * scale;
            if distance > 0.0 && distance < closest.distance {
                closest = Hit { distance, triangle };
            }
        }
    }
    closest
}

#[kernel(block = 128)]
fn bvh(nodes: &[Node], triangles: &[Triangle], rays: &[Ray], hits: Disjoint<Hit>) {
    for (i, hit) in hits {
        *hit = closest_hit(nodes, triangles, &rays[i]);
    }
}

/// Makes the node `at` of `triangles`, which start at `first`, by halving along the longest axis.
fn build(nodes: &mut Vec<Node>, at: usize, triangles: &mut [Triangle], first: usize) {
    let corners = || triangles.as_flattened().iter().copied().map(Vec3::from);
    let (low, high) = (corners().fold(Vec3::MAX, Vec3::min), corners().fold(Vec3::MIN, Vec3::max));
    let (len, children) = (triangles.len(), nodes.len());
    let (start, count) = if len <= 4 { (first, len) } else { (children, 0) };
    nodes[at] =
        Node { low: low.into(), first: start as u32, high: high.into(), count: count as u32 };
    if count == 0 {
        let axis = (high - low).max_position();
        let place = |triangle: &Triangle| triangle.iter().map(|it| it[axis]).sum::<f32>();
        triangles.select_nth_unstable_by(len / 2, |a, b| place(a).total_cmp(&place(b)));
        nodes.resize(children + 2, Node::default());
        build(nodes, children, &mut triangles[..len / 2], first);
        build(nodes, children + 1, &mut triangles[len / 2..], first + len / 2);
    }
}

impl Value for Hit {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        self.triangle == expected.triangle && self.distance.agrees(expected.distance, tolerance)
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (count, side) = (trial.size(200_000), trial.size(640 * 640).isqrt());
    let reach = 5.0 / (count as f32).sqrt();
    let mut triangles = trial.draw(count, |rng, _| {
        let centre = Vec3::from(rng.array(0.0, 1.0));
        [(); 3].map(|()| (centre + Vec3::from(rng.array(-reach, reach))).to_array())
    });
    let mut nodes = vec![Node::default()];
    build(&mut nodes, 0, &mut triangles, 0);
    let (nodes, triangles) = (trial.upload(nodes)?, trial.upload(triangles)?);
    let rays = trial.upload(trial.draw(side * side, |rng, i| {
        let [x, y] = [i % side, i / side].map(|pixel| (pixel as f32 + rng.f32()) / side as f32);
        let eye = Vec3::new(0.4, 0.6, -1.0);
        Ray { origin: eye.into(), direction: (Vec3::new(x, y, 0.0) - eye).normalize().into() }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(rays.len(), 128),
        output: (rays.len(), Hit { distance: f32::NAN, triangle: 0 }),
        ours: &|device, grid, hits| {
            bvh::launch(device, grid, &nodes.buffer, &triangles.buffer, &rays.buffer, hits)
        },
        twin: &[&nodes, &triangles, &rays, &rays.len()],
        expected: &|i| closest_hit(&nodes, &triangles, &rays[i]),
        agreement: within(1e-4).but_for(0.002),
    })
}
