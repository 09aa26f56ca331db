//! The bases against libCEED's values, on every device.

use kernite::prelude::*;
use kernite_ceed::reference::{self, relative_error, sample};
use kernite_ceed::{Basis, Error, Matrices, gauss, gauss_lobatto};
use kernite_tests::on_every_device;
use serde_json::Value;

embed_kernels!();

#[track_caller]
fn assert_close(got: &[f64], expected: &[f64]) {
    let error = relative_error(got, expected);
    assert!(error <= 1e-12, "off by {error:e}");
}

fn numbers(array: &Value) -> Vec<f64> {
    serde_json::from_value(array.clone()).unwrap()
}

fn inputs<const P: usize>(elements: usize) -> Vec<f64> {
    (0..elements * P.pow(3)).map(sample).collect()
}

/// Checks the interpolation and the gradient of `inputs` on every device.
fn check<const P: usize, const Q: usize>(inputs: &[f64], interp: &[f64], grad: &[f64]) {
    on_every_device(|device| {
        let basis = Basis::new(device, &Matrices::<P, Q>::lagrange()).unwrap();
        let u = device.upload(inputs)?;
        let mut v = device.upload(&vec![f64::NAN; interp.len()])?;
        basis.interp(&u, &mut v).unwrap();
        assert_close(&v.to_vec()?, interp);
        let mut v = device.upload(&vec![f64::NAN; grad.len()])?;
        basis.grad(&u, &mut v).unwrap();
        assert_close(&v.to_vec()?, grad);
        Ok(())
    });
}

/// Returns the number of cases.
fn check_against_libceed<const P: usize, const Q: usize>(json: &str) -> usize {
    let values: Value = serde_json::from_str(json).unwrap();
    let matrices = Matrices::<P, Q>::lagrange();
    assert_close(&gauss_lobatto(P), &numbers(&values["nodes"]));
    assert_close(&gauss(Q), &numbers(&values["q_ref"]));
    assert_close(matrices.interp.as_flattened(), &numbers(&values["interp_1d"]));
    assert_close(matrices.grad.as_flattened(), &numbers(&values["grad_1d"]));

    let cases = values["cases"].as_array().unwrap();
    for case in cases {
        let count = |key| case[key].as_u64().unwrap() as usize;
        let u = inputs::<P>(count("num_comp") * count("num_elem"));
        let (interp, grad) = (numbers(&case["interp"]), numbers(&case["grad"]));
        assert_close(&reference::interp(&matrices, &u), &interp);
        assert_close(&reference::grad(&matrices, &u), &grad);
        check::<P, Q>(&u, &interp, &grad);
    }
    cases.len()
}

fn check_against_reference<const P: usize, const Q: usize>(elements: usize) {
    let (matrices, u) = (Matrices::<P, Q>::lagrange(), inputs::<P>(elements));
    check::<P, Q>(&u, &reference::interp(&matrices, &u), &reference::grad(&matrices, &u));
}

#[test]
fn results_are_libceeds() {
    assert_eq!(check_against_libceed::<2, 3>(include_str!("libceed/p2_q3.json")), 1);
    assert_eq!(check_against_libceed::<4, 4>(include_str!("libceed/p4_q4.json")), 1);
    assert_eq!(check_against_libceed::<4, 5>(include_str!("libceed/p4_q5.json")), 2);
    assert_eq!(check_against_libceed::<6, 8>(include_str!("libceed/p6_q8.json")), 1);
    assert_eq!(check_against_libceed::<8, 10>(include_str!("libceed/p8_q10.json")), 0);
}

#[test]
fn several_blocks_and_a_partial_one() {
    check_against_reference::<2, 3>(61);
    check_against_reference::<8, 10>(5);
}

#[test]
fn fewer_points_than_nodes() {
    check_against_reference::<5, 2>(23);
}

#[test]
fn no_elements() {
    check_against_reference::<2, 3>(0);
}

#[test]
fn vectors_of_the_wrong_length_are_refused() {
    on_every_device(|device| {
        let basis = Basis::new(device, &Matrices::<2, 3>::lagrange()).unwrap();
        for (inputs, outputs) in [(9, 27), (8, 26), (16, 27)] {
            let result = basis.interp(&device.zeroed(inputs)?, &mut device.zeroed(outputs)?);
            assert!(matches!(result, Err(Error::Length(_))), "{inputs} to {outputs}: {result:?}");
        }
        Ok(())
    });
}

#[test]
fn the_checker_accepts_these_kernels() {
    kernite_tests::assert_checker_accepts_other_tests(&[]);
}
