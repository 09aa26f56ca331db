//! The bases against libCEED's values, and against plain loops that those values check too.

use kernite_ceed::Quadrature::{Gauss, GaussLobatto};
use kernite_ceed::tuning::{Pair, RunTime, Tuning};
use kernite_ceed::{Basis, MAX_SIZE, Matrices, Result};
use serde_json::Value;

use crate::common::{Expected, assert_close, check_against_reference, on_every_device, samples};

const FILES: [(usize, usize, &str); 5] = [
    (2, 3, include_str!("libceed/p2_q3.json")),
    (4, 4, include_str!("libceed/p4_q4.json")),
    (4, 5, include_str!("libceed/p4_q5.json")),
    (6, 8, include_str!("libceed/p6_q8.json")),
    (8, 10, include_str!("libceed/p8_q10.json")),
];

fn numbers(array: &Value) -> Vec<f64> {
    serde_json::from_value(array.clone()).unwrap()
}

fn check_case<const DIM: usize, S: Tuning>(matrices: &Matrices, case: &Value) {
    let expected = Expected {
        interp: numbers(&case["interp"]),
        grad: numbers(&case["grad"]),
        interp_transpose: numbers(&case["interp_transpose"]),
        grad_transpose: numbers(&case["grad_transpose"]),
    };
    let elements = expected.interp.len() / matrices.q().pow(DIM as u32);
    let loops = Expected::by_reference(matrices, DIM, elements);
    assert_close(&loops.interp, &expected.interp, "the reference's interp");
    assert_close(&loops.grad, &expected.grad, "the reference's grad");
    assert_close(&loops.interp_transpose, &expected.interp_transpose, "the reference's interpᵀ");
    assert_close(&loops.grad_transpose, &expected.grad_transpose, "the reference's gradᵀ");

    on_every_device(|device| {
        expected.check::<f64, DIM, RunTime>(device, matrices)?;
        expected.check::<f64, DIM, S>(device, matrices)?;
        let weights = numbers(&case["weight"]);
        let mut v = device.filled(weights.len(), f64::NAN)?;
        Basis::<f64, DIM>::new(device, matrices)?.weight(&device.default_stream(), &mut v)?;
        assert_close(&v.to_vec()?, &weights, "weight");
        Ok(())
    });
}

#[test]
fn results_are_libceeds() -> Result<()> {
    let mut cases = 0;
    for (p, q, json) in FILES {
        let (file, matrices) =
            (serde_json::from_str::<Value>(json).unwrap(), Matrices::lagrange(p, q, Gauss)?);
        for (key, got) in [
            ("nodes", &*GaussLobatto.points(p)?),
            ("q_ref", &Gauss.points(q)?),
            ("q_weight", matrices.weights()),
            ("interp_1d", matrices.interp()),
            ("grad_1d", matrices.grad()),
            ("collo_grad_1d", &matrices.collocated_grad()?),
        ] {
            assert_close(got, &numbers(&file[key]), key);
        }
        for case in file["cases"].as_array().unwrap() {
            match case["dim"].as_u64() {
                Some(1) => check_case::<1, Pair<2, 3>>(&matrices, case),
                Some(2) => check_case::<2, Pair<2, 3>>(&matrices, case),
                _ => check_case::<3, Pair<4, 5>>(&matrices, case),
            }
            cases += 1;
        }
    }
    assert_eq!(cases, 15);
    Ok(())
}

#[test]
fn each_rule_integrates_the_degree_that_it_should() -> Result<()> {
    for (rule, least) in [(Gauss, 1), (GaussLobatto, 2)] {
        for q in least..=MAX_SIZE {
            let (points, weights) = (rule.points(q)?, rule.weights(q)?);
            let degree = 2 * (q - least) as i32 + 1;
            let terms = points.iter().zip(weights).map(|(x, w)| w * (1.0 + x).powi(degree));
            let exact = 2.0_f64.powi(degree + 1) / f64::from(degree + 1);
            assert_close(&[terms.sum::<f64>()], &[exact], &format!("{rule:?} with {q} points"));
        }
    }
    Ok(())
}

#[test]
fn every_size_works() -> Result<()> {
    for (p, q) in (2..=MAX_SIZE).flat_map(|p| (1..=MAX_SIZE).map(move |q| (p, q))) {
        let rule = if q >= 2 && p % 2 == 0 { GaussLobatto } else { Gauss };
        let matrices = Matrices::lagrange(p, q, rule)?;
        on_every_device(|device| {
            Expected::by_reference(&matrices, 1, 3).check::<f64, 1, RunTime>(device, &matrices)?;
            Expected::by_reference(&matrices, 2, 2).check::<f64, 2, RunTime>(device, &matrices)?;
            // A slow device gets the corners and a scattering of the rest.
            let is_corner = [2, MAX_SIZE].contains(&p) && [1, MAX_SIZE].contains(&q);
            if is_corner || (3 * p + q) % 13 == 0 || kernite_tests::is_fast(device) {
                Expected::by_reference(&matrices, 3, 2)
                    .check::<f64, 3, RunTime>(device, &matrices)?;
            }
            Ok(())
        });
    }
    Ok(())
}

#[test]
fn several_blocks_and_a_partial_one() -> Result<()> {
    let (low, high) = (Matrices::lagrange(2, 3, Gauss)?, Matrices::lagrange(4, 5, Gauss)?);
    check_against_reference::<f64, 1, RunTime>(&low, 600);
    check_against_reference::<f64, 1, Pair<2, 3>>(&low, 300);
    check_against_reference::<f64, 2, RunTime>(&high, 110);
    check_against_reference::<f64, 2, Pair<2, 3>>(&low, 90);
    check_against_reference::<f64, 3, RunTime>(&high, 23);
    check_against_reference::<f64, 3, Pair<4, 5>>(&high, 13);
    Ok(())
}

#[test]
fn single_precision_with_matrices_that_have_no_symmetry() -> Result<()> {
    let own = |p, q| Matrices::new(p, q, &samples(p * q, 4), &samples(p * q, 5), &samples(q, 6));
    // The tuned pair has fewer points than nodes.
    check_against_reference::<f32, 3, Pair<3, 2>>(&own(3, 2)?, 31);
    check_against_reference::<f32, 3, Pair<3, 2>>(&own(3, 6)?, 9);
    Ok(())
}

#[test]
fn no_elements() -> Result<()> {
    check_against_reference::<f64, 3, RunTime>(&Matrices::lagrange(2, 3, Gauss)?, 0);
    Ok(())
}
