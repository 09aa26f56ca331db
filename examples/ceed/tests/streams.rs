//! Two bases share `C_B` and `C_G`, and each must see its own matrices there.

use kernite::Stream;
use kernite::prelude::*;
use kernite_ceed::Quadrature::{Gauss, GaussLobatto};
use kernite_ceed::tuning::Pair;
use kernite_ceed::{Basis, Matrices, Result, reference};

use crate::common::{assert_close, on_every_device, samples};

const ROUNDS: usize = 6;

/// A basis, and a vector for each of its results. All have one size, and so one kernel.
struct User {
    basis: Basis<f64, 3, Pair<4, 5>>,
    u: Buffer<f64>,
    results: Vec<Buffer<f64>>,
}

impl User {
    fn both(device: &Device) -> Result<[Self; 2]> {
        // On an H100 this keeps a kernel running while the host goes on to the other basis.
        let is_fast = device.kind() == kernite::DeviceKind::Cuda && kernite_tests::is_fast(device);
        let elements = if is_fast { 20_000 } else { 7 };
        let user = |rule| {
            let basis = Basis::new(device, &Matrices::lagrange(4, 5, rule)?)?;
            let result = |round| device.zeroed([1, 3, 3][round % 3] * elements * basis.points());
            let results = (0..ROUNDS).map(result).collect::<Result<_, _>>()?;
            let u = device.upload(&samples(elements * basis.nodes(), 1))?;
            Result::<_>::Ok(Self { basis, u, results })
        };
        Ok([user(Gauss)?, user(GaussLobatto)?])
    }

    fn step(&mut self, stream: &Stream, round: usize) -> Result<()> {
        let operation = [Basis::interp, Basis::grad, Basis::collocated_grad][round % 3];
        operation(&self.basis, stream, &self.u, &mut self.results[round])
    }

    fn check(&self) -> Result<()> {
        let (matrices, u) = (self.basis.matrices(), self.u.to_vec()?);
        let (interp, grad) = (reference::interp(matrices, 3, &u), reference::grad(matrices, 3, &u));
        for (round, result) in self.results.iter().enumerate() {
            let expected = if round % 3 == 0 { &interp } else { &grad };
            assert_close(&result.to_vec()?, expected, &format!("round {round}"));
        }
        Ok(())
    }
}

fn take_turns(streams: [&Stream; 2]) -> Result<()> {
    let mut users = User::both(streams[0].device())?;
    for round in 0..ROUNDS {
        users.iter_mut().zip(streams).try_for_each(|(user, stream)| user.step(stream, round))?;
    }
    users.iter().try_for_each(User::check)
}

#[test]
fn two_bases_take_turns_on_one_stream() {
    on_every_device(|device| take_turns([&device.new_stream()?; 2]));
}

#[test]
fn two_bases_take_turns_on_two_streams() {
    on_every_device(|device| take_turns([&device.new_stream()?, &device.new_stream()?]));
}

#[test]
fn two_bases_run_on_two_threads() {
    on_every_device(|device| {
        let work = |mut user: User| {
            let stream = device.new_stream()?;
            (0..ROUNDS).try_for_each(|round| user.step(&stream, round))?;
            user.check()
        };
        let [first, second] = User::both(device)?;
        std::thread::scope(|scope| {
            let other = scope.spawn(|| work(first));
            work(second).and(other.join().unwrap())
        })
    });
}
