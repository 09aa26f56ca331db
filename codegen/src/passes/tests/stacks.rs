//! A stack's array loses only the first values that nothing can read.

use super::arrays::read;
use super::results;
use super::writer::Writer;
use crate::passes::optimise::local_arrays;

const PROGRAMS: u64 = 200;

/// Room for 64 elements of 8 bytes, of which the first 60 may be pushed.
const START: &str = "%stack = alloca [64 x i64]\n%len = alloca i64";
const BYTES: usize = 512;

/// Each run has another first value, so what an earlier one left behind is no substitute.
fn fill(writer: &mut Writer) {
    let bits = writer.mix("1");
    let byte = writer.value(&format!("trunc i64 {bits} to i8"));
    writer.line(&format!(
        "call void @llvm.memset.p0.i64(ptr %stack, i8 {byte}, i64 {BYTES}, i1 false)"
    ));
}

fn clear(writer: &mut Writer) {
    fill(writer);
    let len = writer.pick("0 0 0 1 3");
    writer.line(&format!("store i64 {len}, ptr %len"));
}

fn element(writer: &mut Writer, index: &str, past: &str) -> String {
    let index = writer.value(&format!("add i64 {index}, {past}"));
    writer.value(&format!("getelementptr inbounds i64, ptr %stack, i64 {index}"))
}

/// `usual`, but now and then one of the `others`.
fn mostly(writer: &mut Writer, usual: &'static str, others: &'static str) -> &'static str {
    if writer.random.usize(..14) == 0 { writer.pick(others) } else { usual }
}

fn push(writer: &mut Writer, len: &str) {
    let (ty, past) = (mostly(writer, "i32", "i16 i24"), mostly(writer, "0", "1"));
    let (bits, pointer) = (writer.mix("1"), element(writer, len, past));
    let value = writer.value(&format!("trunc i64 {bits} to {ty}"));
    let store = |writer: &mut Writer| writer.line(&format!("store {ty} {value}, ptr {pointer}"));
    if writer.random.usize(..14) == 0 {
        let coin = writer.coin();
        writer.when(&coin, store);
    } else {
        store(writer);
    }
    let step = if writer.random.bool() {
        mostly(writer, "1", "2").into()
    } else {
        let coin = writer.coin();
        writer.value(&format!("zext i1 {coin} to i64"))
    };
    let longer = writer.value(&format!("add i64 {len}, {step}"));
    writer.line(&format!("store i64 {longer}, ptr %len"));
}

fn pop(writer: &mut Writer, len: &str) {
    let (ty, past) = (mostly(writer, "i32", "i16 i48"), mostly(writer, "-1", "0 1"));
    let (pointer, shorter) =
        (element(writer, len, past), writer.value(&format!("add i64 {len}, -1")));
    read(writer, ty, &pointer);
    writer.line(&format!("store i64 {shorter}, ptr %len"));
}

fn statements(writer: &mut Writer, depth: usize) {
    for _ in 0..writer.random.usize(2..4) {
        let len = writer.value("load i64, ptr %len");
        match writer.random.usize(..if depth < 2 { 24 } else { 20 }) {
            0..9 => {
                let has_room = writer.value(&format!("icmp ult i64 {len}, 60"));
                writer.when(&has_room, |writer| push(writer, &len));
            }
            9..17 => {
                let has_any = writer.value(&format!("icmp ne i64 {len}, 0"));
                writer.when(&has_any, |writer| pop(writer, &len));
            }
            17 => clear(writer),
            18 => {
                let pointer = element(writer, "1", "1");
                read(writer, "i32", &pointer);
            }
            19 => {
                let (coin, other) = (writer.coin(), writer.pick("0 2"));
                let new = writer.value(&format!("select i1 {coin}, i64 {len}, i64 {other}"));
                writer.line(&format!("store i64 {new}, ptr %len"));
            }
            _ => writer.repeat(depth, |writer| statements(writer, depth + 1)),
        }
    }
}

fn program(writer: &mut Writer) {
    writer.line(START);
    let again = writer.pick("never never whole whole items");
    if again != "whole" {
        clear(writer);
    }
    writer.repeat(0, |writer| {
        match again {
            "whole" => clear(writer),
            "items" => fill(writer),
            _ => {}
        }
        writer.repeat(1, |writer| (0..2).for_each(|_| statements(writer, 2)));
        statements(writer, 1);
    });
}

#[test]
fn random_pushes_and_pops_read_what_they_did() {
    let mut shortened = 0;
    for seed in 0..PROGRAMS {
        let text = Writer::hashing(seed, program);
        let after = results(&text, |module| {
            module.run("function(sroa,instsimplify)").unwrap();
            let whole = || module.to_string().matches(&format!("i64 {BYTES}, i1 false")).count();
            let before = whole();
            local_arrays::shrink(module).unwrap();
            shortened += u64::from(whole() < before);
        });
        assert_eq!(results(&text, |_| ()), after, "seed {seed}");
    }
    assert!((PROGRAMS / 5..PROGRAMS * 4 / 5).contains(&shortened), "{shortened} were shortened");
}
