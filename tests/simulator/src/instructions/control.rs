//! Branches, calls and barriers.

use super::decoder::Decoder;
use super::loops::step;
use super::{Action, Argument, Barrier, BarrierKind, Call, Result};
use crate::link::Place;
use crate::machine::misuse;
use crate::syntax::Operand;
use crate::types::Type;

pub fn branch(d: &mut Decoder<'_>) -> Result<Action> {
    d.has("uni");
    let index = if d.name == "brx" && d.has("idx") { Some(d.source(Type::U32)?) } else { None };
    let target = |label: &Operand<'_>| match *label {
        Operand::Label(label) => Ok(d.targets[label]),
        _ => Err("the target is not a label of this function".to_owned()),
    };
    let targets: Box<[_]> = match d.operands {
        [Operand::List(labels)] if index.is_some() => {
            labels.iter().map(target).collect::<Result<_>>()?
        }
        [label] if index.is_none() => [target(label)?].into(),
        _ => return d.lacks(),
    };
    d.operand()?;
    Ok(match index {
        Some(index) => Action::Switch(index, targets),
        None => Action::Branch(targets[0]),
    })
}

pub fn call(d: &mut Decoder<'_>) -> Result<Action> {
    d.has("uni");
    let results = if let [Operand::List(_), ..] = d.operands { d.list()? } else { Vec::new() };
    let Operand::Name(name) = d.operand()? else { return d.lacks() };
    let arguments = if d.operands.is_empty() { Vec::new() } else { d.list()? };
    let (image, places) = (d.context.image, d.context.places);
    let function = *d.context.names.get(name).ok_or_else(|| format!("`{name}` is not defined"))?;
    let callee = &image.functions[function];
    let mismatch = || format!("the call does not fit the parameters of `{name}`");
    let pair =
        |ours: Vec<&Operand<'_>>, theirs: &[usize], is_result: bool| -> Result<Vec<Argument>> {
            if ours.len() != theirs.len() || callee.is_entry {
                return Err(mismatch());
            }
            let argument = |(ours, &theirs): (&Operand<'_>, &usize)| {
                let &Operand::Variable(ours, 0) = ours else { return d.lacks() };
                let (from, to) = if is_result { (theirs, ours) } else { (ours, theirs) };
                match (places[from], image.variables[from].bytes) {
                    (Place::Registers(from), bytes) if bytes == image.variables[to].bytes => {
                        Ok(Argument { from, to: places[to], bytes })
                    }
                    _ => Err(mismatch()),
                }
            };
            ours.into_iter().zip(theirs).map(argument).collect()
        };
    let (arguments, results) =
        (pair(arguments, &callee.parameters, false)?, pair(results, &callee.results, true)?);
    Ok(Action::Call(Box::new(Call { function, arguments, results })))
}

pub fn other(d: &mut Decoder<'_>) -> Result<Action> {
    d.has("uni");
    Ok(match d.name {
        "ret" => Action::Return,
        "exit" => Action::Exit,
        "trap" => step(|lanes| misuse(lanes.leader(), "a thread traps")),
        _ => {
            let duration = d.scalar_type().and_then(|ty| d.source(ty))?;
            step(move |lanes| {
                *lanes.block.world.clock += u64::from(lanes.read(duration)[lanes.leader()] as u32);
                lanes.poll();
                Ok(())
            })
        }
    })
}

pub fn barrier(d: &mut Decoder<'_>) -> Result<Action> {
    d.has("cta");
    d.is_aligned = d.has("aligned") || d.name == "bar";
    let kind = match d.choice(&["sync", "arrive", "red"])? {
        "sync" => BarrierKind::Sync,
        "arrive" => BarrierKind::Arrive,
        _ => match (d.choice(&["popc", "and", "or"])?, d.ty()?) {
            ("popc", _) => BarrierKind::Count,
            ("and", _) => BarrierKind::All,
            _ => BarrierKind::Any,
        },
    };
    let reduces = !matches!(kind, BarrierKind::Sync | BarrierKind::Arrive);
    let (result, number) = (reduces.then(|| d.result()).transpose()?, d.source(Type::U32)?);
    let threads =
        (d.operands.len() > usize::from(reduces)).then(|| d.source(Type::U32)).transpose()?;
    let vote = reduces.then(|| d.predicate()).transpose()?;
    Ok(Action::Barrier(Barrier { kind, number, threads, vote, result }))
}
