//! Instructions in which the lanes of a member mask take part.

use super::atomic::combine;
use super::decoder::Decoder;
use super::moves::uniform;
use super::{Action, Collective, Exchange, Result};
use crate::machine::{Meeting, Row, Source, WARP, each_lane, misuse};
use crate::types::Type;

pub fn collective(d: &mut Decoder<'_>) -> Result<Action> {
    if d.name == "activemask" {
        d.choice(&["b32"])?;
        return Ok(uniform(d.result()?, |lanes| lanes.mask.into()));
    }
    d.choice(&["sync"])?;
    let results = if d.name == "bar" { Vec::new() } else { d.results()? };
    let (inputs, compute) = match d.name {
        "shfl" => shuffle(d)?,
        "vote" => vote(d)?,
        "match" => matching(d)?,
        "redux" => reduction(d)?,
        "elect" => {
            let elect = |it: &Meeting| {
                let leader = it.present.trailing_zeros() as usize;
                Ok(by_lane(it, |lane| [leader as u64, (lane == leader).into()]))
            };
            d.needs(90).map(|()| (Vec::new(), Box::new(elect) as Exchange))?
        }
        _ => (Vec::new(), Box::new(|_: &Meeting| Ok([[0_u64; WARP]; 2])) as Exchange),
    };
    let (name, members) = (d.full_name(), d.source(Type::U32)?);
    Ok(Action::Collective(Box::new(Collective { name, members, inputs, results, compute })))
}

fn by_lane(meeting: &Meeting, mut f: impl FnMut(usize) -> [u64; 2]) -> [Row; 2] {
    let [mut first, mut second] = [[0; WARP]; 2];
    each_lane(meeting.present).for_each(|lane| [first[lane], second[lane]] = f(lane));
    [first, second]
}

/// The present lanes of which `test` holds.
fn lanes_where(meeting: &Meeting, test: impl Fn(u64) -> bool) -> u32 {
    each_lane(meeting.present)
        .fold(0, |mask, lane| mask | u32::from(test(meeting.inputs[0][lane])) << lane)
}

fn shuffle(d: &mut Decoder<'_>) -> Result<(Vec<Source>, Exchange)> {
    let (mode, _) = (d.choice(&["up", "down", "bfly", "idx"])?, d.choice(&["b32"])?);
    let (is_up, inputs) =
        (mode == "up", vec![d.source(Type::U32)?, d.source(Type::U32)?, d.source(Type::U32)?]);
    let aim: fn(i32, i32, i32) -> i32 = match mode {
        "up" => |lane, b, _| lane - b,
        "down" => |lane, b, _| lane + b,
        "bfly" => |lane, b, _| lane ^ b,
        _ => |lane, b, segment| lane & segment | b & !segment,
    };
    let compute = move |meeting: &Meeting| {
        let ([values, b, c], mut stray) = (&meeting.inputs, None);
        let results = by_lane(meeting, |lane| {
            let (own, [b, clamp, segment]) =
                (lane as i32, [b[lane], c[lane], c[lane] >> 8].map(|it| it as i32 & 31));
            let (bound, aimed) = (own & segment | clamp & !segment, aim(own, b, segment));
            let is_in_range = if is_up { aimed >= bound } else { aimed <= bound };
            let source = if is_in_range { aimed as usize } else { lane };
            stray = stray.or((meeting.absent >> source & 1 == 1).then_some((lane, source)));
            [
                if meeting.present >> source & 1 == 1 { values[source] } else { UNDEFINED },
                is_in_range.into(),
            ]
        });
        stray.map_or(Ok(results), |(lane, source)| {
            misuse(
                lane,
                format!(
                    "a shuffle reads lane {source}, which has ended or is not in the member mask"
                ),
            )
        })
    };
    Ok((inputs, Box::new(compute)))
}

/// What a shuffle reads from a lane that is not there. Safe code may do so and discard it.
const UNDEFINED: u64 = 0x7bad_1a9e;

fn vote(d: &mut Decoder<'_>) -> Result<(Vec<Source>, Exchange)> {
    let (mode, _, (input, is_negated)) =
        (d.choice(&["all", "any", "uni", "ballot"])?, d.ty()?, d.predicate()?);
    let compute = move |meeting: &Meeting| {
        let yes = lanes_where(meeting, |it| (it & 1 == 1) != is_negated);
        let result = match mode {
            "all" => (yes == meeting.present).into(),
            "any" => (yes != 0).into(),
            "uni" => (yes == 0 || yes == meeting.present).into(),
            _ => yes.into(),
        };
        Ok([[result; WARP]; 2])
    };
    Ok((vec![input], Box::new(compute)))
}

fn matching(d: &mut Decoder<'_>) -> Result<(Vec<Source>, Exchange)> {
    let (wants_all, ty) = (d.choice(&["any", "all"])? == "all", d.scalar_type()?);
    let compute = move |meeting: &Meeting| {
        Ok(by_lane(meeting, |lane| {
            let same =
                lanes_where(meeting, |it| (it ^ meeting.inputs[0][lane]) & ty.width().mask == 0);
            if wants_all && same != meeting.present { [0, 0] } else { [same.into(), 1] }
        }))
    };
    Ok((vec![d.source(ty)?], Box::new(compute)))
}

fn reduction(d: &mut Decoder<'_>) -> Result<(Vec<Source>, Exchange)> {
    let (operation, ty) = (d.choice(&["add", "min", "max", "and", "or", "xor"])?, d.scalar_type()?);
    if ty.is_float() {
        return d.lacks();
    }
    d.needs(80)?;
    let compute = move |meeting: &Meeting| {
        let values = each_lane(meeting.present).map(|lane| meeting.inputs[0][lane]);
        Ok([[values.reduce(|a, b| combine(operation, ty, [a, b], false)).unwrap_or(0); WARP]; 2])
    };
    Ok((vec![d.source(ty)?], Box::new(compute)))
}
