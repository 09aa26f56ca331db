//! Clusters, their barrier, and `mbarrier`.

use super::{Kernel, kernel};

const SYNC: &str = "barrier.cluster.arrive; barrier.cluster.wait;";

/// Two clusters of two blocks. `%r8` is the other block's rank, and `%p8` holds in the first of each.
pub fn pairs(threads: u32, body: &str, check: impl Fn(Kernel<'_>)) {
    let body = format!(
        "mov.u32 %r8, %cluster_ctarank; setp.eq.u32 %p8, %r8, 0; xor.b32 %r8, %r8, 1; {body}"
    );
    let directives = ".explicitcluster .reqnctapercluster 2, 1, 1";
    for seed in 0..4 {
        let items = ".shared .align 8 .b64 cell;";
        check(Kernel { items, directives, blocks: 4, seed, ..kernel(threads, &body) });
    }
}

#[test]
fn a_block_reaches_the_shared_memory_of_its_peer() {
    for (map, space) in [
        ("cvta.shared.u64 %d0, cell; mapa.u64 %d0, %d0, %r8;", ""),
        ("mapa.shared::cluster.u64 %d0, cell, %r8;", ".shared::cluster"),
    ] {
        let body = format!(
            "mov.u32 %r0, %ctaid.x; {map} {SYNC} st{space}.u32 [%d0], %r0; {SYNC}
            red{space}.add.u32 [%d0], 1; {SYNC} ld{space}.u32 %r1, [%d0]; ld.shared.u32 %r2, [cell]; {SYNC}
            mad.wide.u32 %d1, %r0, 8, %out; st.v2.u32 [%d1], {{%r1, %r2}};"
        );
        let expected = [0, 1, 2, 3].map(|block| (block + 40) | ((block ^ 1) + 40) << 32);
        pairs(40, &body, |kernel| assert_eq!(kernel.run()[..4], expected));
    }
}

#[test]
fn threads_that_have_ended_count_as_arrived() {
    let body =
        format!("@%p8 ret; setp.lt.u32 %p0, %t, 35; @%p0 ret; {SYNC} {SYNC} st.u32 [%own], 1;");
    pairs(40, &body, |kernel| kernel.gives(|thread| (thread >= 35).into()));
}

#[test]
fn a_misused_cluster() {
    let read = |rank| {
        format!("mapa.shared::cluster.u32 %r0, cell, {rank}; ld.shared::cluster.u32 %r0, [%r0];")
    };
    for (body, phrase) in [
        (format!("@%p8 ret; {SYNC} {}", read(0)), "the block of rank 0, which has ended"),
        (read(2), "no such block"),
        (format!("barrier.cluster.arrive; {SYNC}"), "twice"),
        (format!("@%p8 barrier.sync 0, 64; {SYNC}"), "deadlock"),
        ("barrier.cluster.wait;".into(), "too few threads reach the cluster's barrier"),
    ] {
        pairs(32, &body, |kernel| kernel.reports(phrase));
    }
    pairs(1, "", |kernel| Kernel { blocks: 3, ..kernel }.reports("cannot form clusters"));
}

#[test]
fn a_phase_needs_its_local_and_remote_arrivals() {
    let test = |parity, n| {
        format!(
            "mbarrier.try_wait.parity.shared.b64 %p0, [cell], {parity}; selp.u32 %r0, 1, 0, %p0; st.u32 [%out+{}], %r0;",
            8 * n
        )
    };
    let body = format!(
        "mbarrier.init.shared.b64 [cell], 2; mbarrier.arrive.shared.b64 _, [cell]; {} {} {SYNC}
        mapa.shared::cluster.u32 %r1, cell, %r8; mbarrier.arrive.shared::cluster.b64 _, [%r1]; {SYNC} {} {}",
        test(0, 0), test(1, 1), test(0, 2), test(1, 3),
    );
    pairs(1, &body, |kernel| assert_eq!(kernel.run()[..4], [0, 1, 1, 0]));
}

#[test]
fn a_misused_mbarrier() {
    let wait = "spin: mbarrier.try_wait.parity.shared.b64 %p0, [cell], 0; @!%p0 bra spin;";
    for (rest, phrase) in [
        ("mbarrier.inval.shared.b64 [cell];", "not initialised"),
        ("mbarrier.init.shared.b64 [cell], 0;", "cannot count 0"),
        ("mbarrier.arrive.shared.b64 _, [cell], 2;", "too many arrivals"),
        ("mbarrier.arrive.expect_tx.shared.b64 _, [cell], 16;", "deadlock"),
    ] {
        let body = format!(".shared .b64 cell; mbarrier.init.shared.b64 [cell], 1; {rest} {wait}");
        kernel(1, &body).reports(phrase);
    }
}
