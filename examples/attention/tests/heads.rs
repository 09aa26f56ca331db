//! Each tiling gives the host's attention, also where no tile divides the lengths.

use half::bf16;
use kernite::prelude::*;
use kernite_attention::{HEAD, attention, on_host, tilings};
use kernite_tests::on_every_device;

embed_kernels!();

const HEADS: usize = 2;

#[test]
fn causal_or_not_with_more_or_fewer_keys_than_queries() {
    let mut random = fastrand::Rng::with_seed(1);
    for (queries, keys, is_causal) in [(70, 190, false), (200, 140, true), (1, 1, true)] {
        let inputs = [queries, keys, keys].map(|rows| {
            Vec::from_iter(
                (0..HEADS * rows * HEAD).map(|_| bf16::from_f32(4.0 * random.f32() - 2.0)),
            )
        });
        let [q, k, v] = inputs.each_ref().map(|it| Vec::from_iter(it.iter().map(|it| it.to_f64())));
        let expected = Vec::from_iter(q.chunks(HEAD).enumerate().flat_map(|(row, query)| {
            let (start, seen) = (
                row / queries * keys * HEAD,
                if is_causal { keys.min(row % queries + 1) } else { keys },
            );
            on_host(query, &k[start..][..seen * HEAD], &v[start..][..seen * HEAD])
        }));
        on_every_device(|device| {
            let [q, k, v] = inputs.each_ref().map(|it| device.upload(it));
            let (q, k, v) = (q?, k?, v?);
            let matrices = [q.matrix(queries, HEAD)?, k.matrix(keys, HEAD)?, v.matrix(keys, HEAD)?];
            let is_large = device.info().max_shared_bytes() >= 227 << 10;
            let fitting = if is_large && device.kind() != kernite::DeviceKind::Cpu { 2 } else { 1 };
            for tiling in tilings(is_causal)[..fitting].chunks(1) {
                let mut output = device.zeroed(expected.len())?;
                attention(device, tiling, matrices, is_causal, &mut output)?;
                for (i, (found, expected)) in
                    output.to_vec()?.into_iter().zip(&expected).enumerate()
                {
                    assert!(
                        (found.to_f64() - expected).abs() < 0.02,
                        "element {i} with {tiling:?}: {found}, not {expected}"
                    );
                }
            }
            Ok(())
        });
    }
}
