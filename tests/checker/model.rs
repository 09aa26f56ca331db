//! Random programs of accesses, atomics, fences and barriers, beside a model that keeps whole sets.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::fence;

use fastrand::Rng;
use kernite::prelude::*;
use kernite::{ErrorKind, Result};

const BLOCKS: usize = 3;
const WARPS: [[usize; 3]; 2] = [[0, 1, 2], [32, 33, 34]];
const THREADS: usize = 35;
const CELLS: usize = 5;
const ORDERINGS: [Ordering; 5] = [Relaxed, Acquire, Release, AcqRel, SeqCst];

/// The steps of each thread between two barriers.
const STEPS: usize = 3;

/// A warp barrier follows each even phase, and a barrier each odd one.
const PHASES: usize = 4;

const GET: u8 = 1;
const SET: u8 = 2;
const LOAD: u8 = 3;
const STORE: u8 = 4;
const SWAP: u8 = 5;
const FAILED_EXCHANGE: u8 = 6;
const FENCE: u8 = 7;

/// An action or 0, a cell, an index into [`ORDERINGS`], and 1 for the scope of the block.
type Step = [u8; 4];

fn place(block: usize, thread: usize, phase: usize) -> usize {
    ((block * THREADS + thread) * PHASES + phase) * STEPS
}

#[kernel]
fn interpret(program: &[Step], cells: &[Slot<u32>]) {
    macro_rules! act {
        ($atomic:expr, $action:expr, $order:expr) => {
            match $action {
                LOAD => _ = $atomic.load($order),
                STORE => $atomic.store(1, $order),
                SWAP => _ = $atomic.swap(1, $order),
                _ => _ = $atomic.compare_exchange(9, 9, SeqCst, $order),
            }
        };
    }

    for phase in 0..PHASES {
        let steps = &program[place(block::index().x, thread::rank(), phase)..][..STEPS];
        for &[action, cell, order, scope] in steps.iter().take_while(|step| step[0] != 0) {
            let (cell, order) = (&cells[usize::from(cell)], ORDERINGS[usize::from(order)]);
            // SAFETY: both are cells of one layout.
            let atomic = unsafe { &*std::ptr::from_ref(cell).cast::<AtomicU32>() };
            match (action, scope) {
                (GET, _) => _ = cell.get(),
                (SET, _) => cell.set(1),
                (FENCE, 1) => block::fence(),
                (FENCE, _) if order == SeqCst => grid::fence(),
                (FENCE, _) => fence(order),
                (_, 1) => act!(block::scoped(atomic), action, order),
                _ => act!(atomic, action, order),
            }
        }
        if phase % 2 == 0 { warp::sync() } else { block::sync() }
    }
}

/// A bit for each access.
type Set = u128;

/// What is released to the grid, and what to the block.
type Scoped = [Set; 2];

#[derive(Clone, Copy, Default)]
struct Thread {
    before: Set,
    found: Scoped,
    fenced: Scoped,
    found_by_any: Scoped,
    fenced_for_any: Scoped,
}

#[derive(Clone)]
struct Model {
    /// Each with its block.
    accesses: Vec<(Step, usize)>,
    threads: [Thread; THREADS],
    offers: [Scoped; CELLS],
}

impl Model {
    /// Takes a step, and returns whether it races.
    fn races(&mut self, step: Step, block: usize, thread: usize) -> bool {
        let ([action, cell, order, scope], own) = (step, &mut self.threads[thread]);
        let (order, offer) = (ORDERINGS[usize::from(order)], &mut self.offers[usize::from(cell)]);
        let (acquires, releases) =
            (!matches!(order, Relaxed | Release), !matches!(order, Relaxed | Acquire));
        let scopes = usize::from(scope)..2;
        if action == FENCE {
            for scope in scopes.clone().filter(|_| acquires) {
                own.before |=
                    own.found[scope] | if order == SeqCst { own.found_by_any[scope] } else { 0 };
            }
            let fenced = if order == SeqCst { &mut own.fenced_for_any } else { &mut own.fenced };
            scopes.filter(|_| releases).for_each(|scope| fenced[scope] |= own.before);
            return false;
        }
        for scope in scopes.clone().filter(|_| matches!(action, LOAD | SWAP | FAILED_EXCHANGE)) {
            *(if acquires { &mut own.before } else { &mut own.found[scope] }) |= offer[scope];
        }
        let races = self.accesses.iter().enumerate().any(|(n, &(other, other_block))| {
            let either = |actions: &[u8]| actions.contains(&action) || actions.contains(&other[0]);
            let is_out_of_scope = (scope | other[3]) == 1 && block != other_block;
            other[1] == cell
                && own.before >> n & 1 == 0
                && either(&[SET, STORE, SWAP])
                && (either(&[GET, SET]) || is_out_of_scope)
        });
        own.before |= 1 << self.accesses.len();
        self.accesses.push((step, block));
        if action == STORE {
            *offer = [0; 2];
        }
        for scope in scopes.filter(|_| matches!(action, STORE | SWAP)) {
            offer[scope] |=
                if releases { own.before } else { own.fenced[scope] | own.fenced_for_any[scope] };
        }
        races
    }

    fn meet(&mut self, threads: &[usize]) {
        let mut all = Thread::default();
        for own in threads.iter().map(|&thread| self.threads[thread]) {
            all.before |= own.before;
            for scope in 0..2 {
                all.found_by_any[scope] |= own.found[scope] | own.found_by_any[scope];
                all.fenced_for_any[scope] |= own.fenced_for_any[scope];
            }
        }
        for &thread in threads {
            let Thread { found, fenced, .. } = self.threads[thread];
            self.threads[thread] = Thread { found, fenced, ..all };
        }
    }
}

fn random_step(rng: &mut Rng, has_scopes: bool) -> Step {
    let action = rng
        .choice([GET, GET, GET, SET, SET, LOAD, STORE, SWAP, SWAP, FAILED_EXCHANGE, FENCE])
        .unwrap();
    let scope = u8::from(has_scopes && action > SET && rng.u8(..4) == 0);
    let orders: &[u8] = match action {
        LOAD | FAILED_EXCHANGE => &[0, 1, 4],
        STORE => &[0, 2, 4],
        FENCE if scope == 1 => &[4],
        FENCE => &[1, 2, 3, 4],
        _ => &[0, 1, 2, 3, 4],
    };
    // The first cells are mostly flags, and the others mostly data.
    let cell = if rng.u8(..5) == 0 {
        rng.u8(..CELLS as u8)
    } else if action > SET {
        rng.u8(..2)
    } else {
        rng.u8(2..CELLS as u8)
    };
    [action, cell, *rng.choice(orders).unwrap(), scope]
}

/// A program that has no race, and the same with one of the steps that were left out for racing.
///
/// Its steps are chosen in the order in which the checker runs them.
fn random_programs(rng: &mut Rng) -> (Vec<Step>, Vec<Vec<Step>>) {
    let (mut program, mut racy) = (vec![[0; 4]; place(BLOCKS, 0, 0)], Vec::new());
    let mut model =
        Model { accesses: Vec::new(), threads: [Thread::default(); _], offers: [[0; 2]; _] };
    let (has_scopes, idleness) = (rng.bool(), rng.u8(2..6));
    for block in 0..BLOCKS {
        model.threads.fill(Thread::default());
        model.offers.iter_mut().for_each(|offer| offer[1] = 0);
        for (phase, warp) in (0..PHASES).flat_map(|phase| WARPS.map(|warp| (phase, warp))) {
            for thread in warp {
                let (start, mut len) = (place(block, thread, phase), 0);
                while len < STEPS
                    && model.accesses.len() < Set::BITS as usize
                    && rng.u8(..idleness) > 0
                {
                    let (step, mut next) = (random_step(rng, has_scopes), model.clone());
                    if next.races(step, block, thread) {
                        racy.push(program.clone());
                        racy.last_mut().unwrap()[start + len] = step;
                    } else {
                        (program[start + len], model, len) = (step, next, len + 1);
                    }
                }
            }
            if phase % 2 == 0 {
                model.meet(&warp);
            } else if warp == WARPS[1] {
                model.meet(WARPS.as_flattened());
            }
        }
    }
    (program, racy)
}

#[test]
fn the_checker_finds_a_race_exactly_where_the_model_does() -> Result<()> {
    let device = Device::checker();
    let run = |program: &[Step]| {
        let (program, mut cells) = (device.upload(program)?, device.zeroed(CELLS)?);
        interpret::launch(&device, Grid::new(BLOCKS, THREADS), &program, &mut cells)
    };
    let seeds = std::env::var("KERNITE_TEST_SEEDS").map_or(100, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let (program, racy) = random_programs(rng);
        run(&program).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        for program in rng.choose_multiple(racy, 8) {
            assert_eq!(
                run(&program).map_err(|it| it.kind()),
                Err(ErrorKind::Hazard),
                "seed {seed}"
            );
        }
    }
    Ok(())
}
