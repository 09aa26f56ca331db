//! The instruction set. Each statement is decoded once, mostly into a closure over a warp's lanes.
//!
//! A modifier or an operand that no decoder takes is an error, so none is silently ignored.

mod access;
mod atomic;
mod bits;
mod bulk;
mod cluster;
mod compare;
mod control;
mod convert;
mod decoder;
mod factors;
mod float;
mod formats;
mod integer;
mod layout;
mod loops;
mod matrix;
mod mbarrier;
mod moves;
mod texture;
mod warp;
mod warpgroup;

use std::collections::HashMap;

use self::decoder::{Decoder, Literals};
use crate::link::{Frame, Place};
use crate::machine::{Event, Lanes, Meeting, Misuse, Row, Rows, Source};
use crate::syntax::{Function, Image};

type Result<T> = std::result::Result<T, String>;
type Outcome<T> = std::result::Result<T, Box<Misuse>>;
type Step = Box<dyn Fn(&mut Lanes<'_, '_, '_>) -> Outcome<()> + Send + Sync>;
type Exchange = Box<dyn Fn(&Meeting) -> Outcome<[Row; 2]> + Send + Sync>;

pub struct Instruction {
    pub line: u32,
    /// A predicate, and whether it is negated.
    pub guard: Option<(Source, bool)>,
    /// Whether all live lanes of the warp must run it together.
    pub is_aligned: bool,
    pub action: Action,
}

pub enum Action {
    /// Anything after which the lanes just go on.
    Step(Step),
    Branch(usize),
    Switch(Source, Box<[usize]>),
    Call(Box<Call>),
    Return,
    Exit,
    Collective(Box<Collective>),
    Barrier(Barrier),
    Await(Event),
}

pub struct Call {
    pub function: usize,
    pub arguments: Vec<Argument>,
    pub results: Vec<Argument>,
}

/// A parameter's way from one function's rows to the other's frame.
pub struct Argument {
    pub from: u32,
    pub to: Place,
    pub bytes: usize,
}

/// An instruction with a member mask.
pub struct Collective {
    /// With its modifiers. Lanes meet at any two instructions that have the same.
    pub name: String,
    pub members: Source,
    pub inputs: Vec<Source>,
    pub results: Vec<u32>,
    pub compute: Exchange,
}

pub struct Barrier {
    pub kind: BarrierKind,
    pub number: Source,
    pub threads: Option<Source>,
    pub vote: Option<(Source, bool)>,
    pub result: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BarrierKind {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

/// What the statements of one function refer to.
pub struct Context<'a> {
    pub image: &'a Image<'a>,
    pub places: &'a [Place],
    pub names: &'a HashMap<&'a str, usize>,
    pub function: &'a Function<'a>,
    pub frame: &'a Frame,
}

/// A function's code and its literals, or a line and what is wrong with it.
pub fn decode(
    context: &Context<'_>,
) -> std::result::Result<(Vec<Instruction>, Rows), (u32, String)> {
    let statements = &context.function.statements;
    let (mut targets, mut literals) = (vec![0; context.function.labels], Literals::default());
    for (pc, statement) in statements.iter().enumerate() {
        statement.labels.iter().for_each(|&label| targets[label] = pc);
    }
    let code = statements.iter().map(|statement| {
        let decoder = Decoder::new(context, statement, &targets, &mut literals);
        decoder.finish(action).map_err(|why| (statement.line, why))
    });
    let code = code.collect::<std::result::Result<_, _>>()?;
    let shows_order = statements.iter().any(|it| it.name == "activemask");
    Ok((if shows_order { layout::follow_flow(code) } else { code }, literals.rows))
}

fn action(d: &mut Decoder<'_>) -> Result<Action> {
    let is_float = d.peek_type().is_some_and(|ty| ty.is_float());
    let name = d.name;
    match name {
        "add" | "sub" | "mul" | "mad" | "fma" | "div" | "rcp" | "sqrt" | "rsqrt" | "ex2"
        | "lg2" | "sin" | "cos" | "tanh"
            if is_float =>
        {
            float::arithmetic(d)
        }
        "min" | "max" if is_float => float::extreme(d),
        "abs" | "neg" | "copysign" if is_float => float::sign(d),
        "add" | "sub" | "addc" | "subc" => integer::sum(d),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integer::product(d),
        "div" | "rem" | "min" | "max" | "abs" | "neg" | "sad" => integer::other(d),
        "dp4a" | "dp2a" => integer::dot_product(d),
        "and" | "or" | "xor" | "not" | "cnot" | "lop3" => bits::logic(d),
        "shl" | "shr" | "shf" => bits::shift(d),
        "popc" | "clz" | "brev" | "bfind" => bits::count(d),
        "bfe" | "bfi" | "bmsk" | "szext" => bits::field(d),
        "prmt" => bits::permute(d),
        "setp" | "set" => compare::compare(d),
        "selp" | "slct" => compare::select(d),
        "testp" => compare::classify(d),
        "cvt" => convert::convert(d),
        "mov" => moves::mov(d),
        "cvta" | "isspacep" => moves::window(d),
        "stacksave" => moves::stack_top(d),
        "ld" | "ldu" => access::load(d),
        "tex" => texture::fetch(d),
        "st" => access::store(d),
        "prefetch" | "prefetchu" | "pmevent" | "fence" | "membar" => access::hint(d),
        "atom" | "red" => atomic::atomic(d),
        "cp" if d.has("bulk") => bulk::copy(d),
        "cp" => atomic::async_copy(d),
        "bra" | "brx" => control::branch(d),
        "call" => control::call(d),
        "ret" | "exit" | "trap" | "nanosleep" => control::other(d),
        "mapa" => cluster::map(d),
        "mbarrier" => mbarrier::operation(d),
        "barrier" if d.has("cluster") => cluster::barrier(d),
        "bar" | "barrier" if !d.has("warp") => control::barrier(d),
        "bar" | "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => warp::collective(d),
        "ldmatrix" | "stmatrix" => matrix::transfer(d),
        "mma" => matrix::multiply(d),
        "wgmma" => warpgroup::operation(d),
        "setmaxnreg" => warpgroup::reallocate(d),
        _ => d.lacks(),
    }
}
