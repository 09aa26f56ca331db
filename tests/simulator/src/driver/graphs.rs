//! Graphs of launches, fills and copies.

use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use super::copies::CopyRequest;
use super::launches::Request;
use super::memory::Transfer;
use super::scheduler::Operation;
use super::{Driver, Handle, Out, Result, Status, answer, call, find, remove};
use crate::machine::{Grid, Launch};

/// A graph, or an executable one.
pub type Graph = Vec<Node>;

#[derive(Clone)]
pub struct Node {
    handle: Handle,
    after: Vec<Handle>,
    work: Work,
}

#[derive(Clone)]
pub enum Work {
    Launch(Arc<Launch>),
    Transfer(Transfer),
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
struct FillRequest {
    to: u64,
    _pitch: usize,
    value: [u8; 4],
    element_bytes: c_uint,
    width: usize,
    height: usize,
}

impl Driver {
    /// Gives `work` to a stream, or to the graph that is capturing it.
    pub fn start(&mut self, stream: Handle, work: Work) -> Result {
        let handle = self.count();
        match (&mut self.stream(stream)?.1.capture, work) {
            (Some(nodes), work) => {
                let after = Vec::from_iter(nodes.last().map(|last| last.handle));
                nodes.push(Node { handle, after, work });
                Ok(())
            }
            (None, Work::Launch(it)) => self.enqueue(stream, Operation::Launch(Grid::new(it))),
            (None, Work::Transfer(it)) => self.enqueue(stream, Operation::Transfer(it)),
        }
    }

    pub fn add_graph(&mut self, graph: Graph) -> Handle {
        let handle = self.count();
        self.graphs.insert(handle, graph);
        handle
    }

    /// # Safety
    ///
    /// `after` must have `count` nodes.
    unsafe fn add_node(
        &mut self,
        graph: Handle,
        after: *const Handle,
        count: usize,
        work: Work,
    ) -> Result<Handle> {
        // SAFETY: the caller vouches for them.
        let after = Vec::from_iter((0..count).map(|n| unsafe { *after.add(n) }));
        let (handle, nodes) = (self.count(), find(&mut self.graphs, graph, "graph")?);
        if !after.iter().all(|&earlier| nodes.iter().rev().any(|node| node.handle == earlier)) {
            return Err(
                Status::InvalidValue.reported("a node depends on one that is not in its graph")
            );
        }
        nodes.push(Node { handle, after, work });
        Ok(handle)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphCreate(graph: Out<'_, Handle>, _flags: c_uint) -> c_int {
    answer(graph, |driver| Ok(driver.add_graph(Graph::new())))
}

/// # Safety
///
/// As for [`Driver::prepare`], and `after` must have `count` nodes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphAddKernelNode_v2(
    node: Out<'_, Handle>,
    graph: Handle,
    after: *const Handle,
    count: usize,
    request: &Request,
) -> c_int {
    // SAFETY: the caller vouches for both.
    answer(node, |driver| unsafe {
        let launch = driver.prepare(request)?;
        driver.add_node(graph, after, count, Work::Launch(launch))
    })
}

/// # Safety
///
/// `after` must have `count` nodes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphAddMemsetNode(
    node: Out<'_, Handle>,
    graph: Handle,
    after: *const Handle,
    count: usize,
    &FillRequest { to, value, element_bytes, width, height, .. }: &FillRequest,
    _context: Handle,
) -> c_int {
    answer(node, |driver| {
        if !matches!((element_bytes, width, height), (1 | 2 | 4, 1.., 1)) {
            return Err(Status::NotSupported.reported("the simulator fills only one row of words"));
        }
        let fill =
            Transfer::Fill { to, pattern: value[..element_bytes as usize].into(), count: width };
        // SAFETY: the caller's contract is the same.
        unsafe { driver.add_node(graph, after, count, Work::Transfer(fill)) }
    })
}

/// # Safety
///
/// `after` must have `count` nodes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphAddMemcpyNode(
    node: Out<'_, Handle>,
    graph: Handle,
    after: *const Handle,
    count: usize,
    request: &CopyRequest,
    _context: Handle,
) -> c_int {
    answer(node, |driver| {
        let copy = driver.plan_copy(request)?;
        // SAFETY: the caller's contract is the same.
        unsafe { driver.add_node(graph, after, count, Work::Transfer(copy)) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphInstantiateWithFlags(
    executable: Out<'_, Handle>,
    graph: Handle,
    _flags: u64,
) -> c_int {
    answer(executable, |driver| {
        let copy = find(&mut driver.graphs, graph, "graph")?.clone();
        Ok(driver.add_graph(copy))
    })
}

/// Each node runs as early as its dependencies allow, so it overtakes those that it does not name.
#[unsafe(no_mangle)]
extern "C" fn cuGraphLaunch(executable: Handle, stream: Handle) -> c_int {
    call(|driver| {
        let mut order: Vec<&Node> = Vec::new();
        for node in find(&mut driver.graphs, executable, "graph")?.iter() {
            let last_needed =
                order.iter().rposition(|earlier| node.after.contains(&earlier.handle));
            order.insert(last_needed.map_or(0, |at| at + 1), node);
        }
        let all = Vec::from_iter(order.into_iter().map(|node| node.work.clone()));
        all.into_iter().try_for_each(|work| match work {
            Work::Launch(launch) => driver.launch(launch, stream),
            Work::Transfer(transfer) => driver.enqueue(stream, Operation::Transfer(transfer)),
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphDestroy(graph: Handle) -> c_int {
    call(|driver| remove(&mut driver.graphs, graph, "graph").map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphExecDestroy(executable: Handle) -> c_int {
    cuGraphDestroy(executable)
}
