//! Fused operators, against the same steps taken one at a time and against exact integrals.

use kernite::prelude::*;
use kernite_ceed::Quadrature::{Gauss, GaussLobatto};
use kernite_ceed::bakeoff::BoxMesh;
use kernite_ceed::tuning::{Pair, RunTime, Tuning};
use kernite_ceed::{
    Basis, Gradient, Mass, Matrices, Poisson, Real, Restriction, Result, Space, Value, reference,
};

use crate::common::{assert_close, on_every_device, samples, upload};

type Both<T> = (Value<T>, Gradient<T, 3>);

/// Mixes two components, their gradients and two numbers, in no symmetric way.
fn coupled<T: Real>(
    rate: T,
    [(Value(u), Gradient(du)), (Value(w), Gradient(dw))]: [Both<T>; 2],
    [a, b]: [T; 2],
) -> [Both<T>; 2] {
    [
        (Value(rate * u * w + du[1]), Gradient([a * dw[2], b * du[0], w])),
        (Value(b * w - dw[0]), Gradient([du[2], a * u, rate * dw[1]])),
    ]
}

/// `coupled` on the host, from and to vectors of whole elements.
fn coupled_on_host(matrices: &Matrices, rate: f64, data: &[f64], u: &[f64]) -> Vec<f64> {
    let (mut values, mut gradients) =
        (reference::interp(matrices, 3, u), reference::grad(matrices, 3, u));
    let (points, each) = (values.len() / 2, matrices.q().pow(3));
    for point in 0..points {
        let at = |axis: usize, c: usize| (2 * axis + c) * points + point;
        let input =
            |c| (Value(values[at(0, c)]), Gradient([0, 1, 2].map(|axis| gradients[at(axis, c)])));
        let numbers = [0, 1].map(|n| data[(point / each * 2 + n) * each + point % each]);
        let outputs = coupled(rate, [0, 1].map(input), numbers);
        for (c, (Value(value), Gradient(gradient))) in outputs.into_iter().enumerate() {
            values[at(0, c)] = value;
            (0..3).for_each(|axis| gradients[at(axis, c)] = gradient[axis]);
        }
    }
    let terms = reference::interp_transpose(matrices, 3, &values);
    terms
        .iter()
        .zip(reference::grad_transpose(matrices, 3, &gradients))
        .map(|(a, b)| a + b)
        .collect()
}

fn check_coupled<T: Real, S: Tuning>(device: &Device, p: usize, q: usize) -> Result<()> {
    let (elements, nodes, rate) = (19, 101, 1.5);
    let (stream, matrices) = (&device.default_stream(), Matrices::lagrange(p, q, Gauss)?);
    let indices = Vec::from_iter((0..elements * p.pow(3)).map(|n| (n * n + 7 * n / 3) % nodes));
    let (data, u) = (samples(2 * elements * q.pow(3), 2), samples(2 * nodes, 1));
    let entries = || (0..2).flat_map(|c| indices.iter().map(move |index| c * nodes + index));
    let gathered = Vec::from_iter(entries().map(|entry| u[entry]));
    let (terms, mut expected) =
        (coupled_on_host(&matrices, rate, &data, &gathered), vec![0.0; u.len()]);
    entries().zip(&terms).for_each(|(entry, term)| expected[entry] += term);

    let indices = Vec::from_iter(indices.iter().map(|&index| index as u32));
    let (basis, restriction) =
        (Basis::<T, 3, S>::new(device, &matrices)?, Restriction::new(device, &indices, nodes)?);
    let (data, u, rate) = (upload(device, &data)?, upload(device, &u)?, T::from(rate).unwrap());
    let (space, mut v) = (Space::new(&basis, &restriction)?, device.filled(u.len(), T::nan())?);
    let function = move |fields, numbers| coupled(rate, fields, numbers);
    space.apply(stream, function, &data, &u, &mut v)?;
    assert_close(&v.to_vec()?, &expected, "apply");

    space.apply_add(stream, function, &data, &u, &mut v)?;
    restriction.scatter_add(stream, &upload(device, &terms)?, &mut v)?;
    assert_close(&v.to_vec()?, &Vec::from_iter(expected.iter().map(|sum| 3.0 * sum)), "adding");
    let mut copies = device.zeroed(gathered.len())?;
    restriction.gather(stream, &u, &mut copies)?;
    assert_close(&copies.to_vec()?, &gathered, "gather");
    Ok(())
}

#[test]
fn a_users_closure_couples_values_gradients_and_components() {
    on_every_device(|device| {
        check_coupled::<f32, Pair<2, 3>>(device, 2, 3)?;
        check_coupled::<f32, Pair<2, 3>>(device, 5, 4)?;
        // A gradient of this many nodes takes turns with one tile.
        check_coupled::<f32, Pair<2, 3>>(device, 9, 3)
    });
}

/// On a mesh of the unit box, checks `∫ u²` and `∫ |∇u|²` for `u = 1 + x + 2y + 3z`.
fn check_energies<const DIM: usize, S: Tuning>(
    mesh: &Restriction,
    coordinates: &Buffer<f64>,
) -> Result<()> {
    let (device, places) = (coordinates.device(), coordinates.to_vec()?);
    let slopes = &[1.0, 2.0, 3.0][..DIM];
    let at = |node| {
        1.0 + (0..DIM).map(|axis| slopes[axis] * places[axis * mesh.nodes() + node]).sum::<f64>()
    };
    let u = Vec::from_iter((0..mesh.nodes()).map(at));
    let (mean, squares) =
        (1.0 + slopes.iter().sum::<f64>() / 2.0, slopes.iter().map(|s| s * s).sum::<f64>());

    let basis = Basis::<f64, DIM, S>::new(device, &Matrices::lagrange(2, 4, GaussLobatto)?)?;
    let (stream, space, mut v) =
        (&device.default_stream(), Space::new(&basis, mesh)?, device.zeroed(u.len())?);
    let energy = |v: Vec<f64>| [v.iter().zip(&u).map(|(v, u)| v * u).sum::<f64>()];
    Mass::new(stream, &space, coordinates)?.apply(stream, &space, &device.upload(&u)?, &mut v)?;
    assert_close(&energy(v.to_vec()?), &[mean * mean + squares / 12.0], "mass");
    Poisson::new(stream, &space, coordinates)?.apply(
        stream,
        &space,
        &device.upload(&u)?,
        &mut v,
    )?;
    assert_close(&energy(v.to_vec()?), &[squares], "Poisson");
    Ok(())
}

#[test]
fn mass_and_poisson_integrate_a_linear_field_on_crooked_meshes() {
    on_every_device(|device| {
        // The second element runs backwards.
        let line = Restriction::new(device, &[0, 1, 2, 1], 3)?;
        check_energies::<1, RunTime>(&line, &device.upload(&[0.0, 0.3, 1.0])?)?;
        let square = Restriction::new(device, &[0, 1, 3, 4, 1, 2, 4, 5], 6)?;
        let corners = [[0.0, 0.3, 1.0, 0.0, 0.8, 1.0], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]];
        let corners = device.upload(corners.as_flattened())?;
        check_energies::<2, RunTime>(&square, &corners)?;
        check_energies::<2, Pair<2, 4>>(&square, &corners)?;
        let cube = BoxMesh::new([3, 2, 4])?;
        let (cube, corners) = (cube.restriction(device, 2)?, cube.coordinates(device)?);
        check_energies::<3, RunTime>(&cube, &corners)?;
        check_energies::<3, Pair<2, 4>>(&cube, &corners)
    });
}
