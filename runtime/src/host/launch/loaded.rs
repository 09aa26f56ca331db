//! The kernels that a device has loaded, and the constants that they read.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use kernite_abi::{Descriptor, IdBytes, id_bytes};

use super::occupancy::DeviceFunction;
use super::packer::Accesses;
use crate::backend::proved::Proved;
use crate::backend::{Access, EntryPoint, Launch, Placement, StreamId};
use crate::dim::Shape;
use crate::host::constants::ConstantEntry;
use crate::host::constants::values::Values;
use crate::host::memory::allocation::{Allocation, Role};
use crate::image::declarations;
use crate::image::registry::{self, Compiled, IdMap};
use crate::{CachePreference, Device, Error, ErrorKind, Grid, Result, Unproved, Verdict};

/// What a device's constant lock guards.
#[derive(Default)]
pub(crate) struct State {
    pub kernels: Kernels,
    pub values: Values,
}

#[derive(Default)]
pub(crate) struct Kernels(IdMap<LoadedKernel>);

/// A Rust kernel that is ready to launch on one device.
pub(crate) struct LoadedKernel {
    pub function: DeviceFunction,
    name: &'static str,
    descriptor: &'static Descriptor,
    compiled: Option<&'static Compiled>,
    tag: u32,
    copies: Vec<ConstantCopy>,
    /// Most launches repeat the grid before, which then needs no checks.
    last_grid: Option<(Grid, Option<Shape>)>,
}

/// An image's own copy of a constant.
struct ConstantCopy {
    allocation: Allocation,
    /// The version of the device's value that it equals, or 0, or `u64::MAX` for good once another
    /// library's graph writes it.
    version: u64,
}

impl Kernels {
    /// The kernel that `descriptor` describes, which is loaded at its first use.
    #[inline]
    pub fn get(
        &mut self,
        device: &Device,
        descriptor: &'static Descriptor,
    ) -> Result<&mut LoadedKernel> {
        match self.0.entry(id_bytes(descriptor.id)) {
            Entry::Occupied(entry) => Ok(entry.into_mut()),
            Entry::Vacant(entry) => Ok(entry.insert(LoadedKernel::load(device, descriptor)?)),
        }
    }

    /// The verdict on the latest launch of each kernel, sorted by name.
    pub fn verdicts(&self) -> Vec<Verdict> {
        let mut verdicts = Vec::from_iter(self.0.values().filter_map(|kernel| {
            let ((_, shape), proof) = (kernel.last_grid?, kernel.proof());
            // A recorded launch is judged when its graph is made.
            let is_judged = shape.is_none() || proof.ok().is_none_or(Proved::has_judged);
            is_judged.then(|| kernel.verdict(shape, proof))
        }));
        verdicts.sort_by_key(Verdict::kernel);
        verdicts
    }
}

impl LoadedKernel {
    #[cold]
    fn load(device: &Device, descriptor: &'static Descriptor) -> Result<Self> {
        let (name, compiled) = ((descriptor.name)(), registry::find(descriptor.id));
        // Refused on the CPU too, so that the mistake does not wait for a machine with a GPU.
        if compiled.is_none() && !registry::has_uncompiled_crate() {
            let message = format!(
                "cannot launch `{name}`: this instance was not compiled; \
                 add `kernite::embed_kernels!();` to the crate that instantiates it"
            );
            return Err(Error::new(ErrorKind::NoImage, message));
        }
        compiled.map_or(Ok(()), |compiled| declarations::check(descriptor, compiled))?;
        let loaded = device.driver().load(name, compiled)?;
        let ids = compiled.iter().flat_map(|compiled| compiled.constants);
        let copies = ids.zip(loaded.constant_copies).map(|(&id, address)| {
            let bytes = ConstantEntry::find(id).allocation().size;
            let mut allocation =
                Allocation::new(device.connection(), Placement::Tracked(address), bytes)?;
            allocation.role = Role::Constant;
            Ok(ConstantCopy { allocation, version: 0 })
        });
        let [x, y, z] = descriptor.options.block;
        let mut function =
            DeviceFunction::new(name.into(), loaded.entry, (x > 0).then(|| (x, y, z).into()));
        function.proved = loaded.proved;
        function.cluster = descriptor.options.cluster;
        function.has_grid_barrier = compiled.is_some_and(Compiled::has_grid_barrier);
        let copies = copies.collect::<Result<_>>()?;
        Ok(Self { function, name, descriptor, compiled, tag: loaded.tag, copies, last_grid: None })
    }

    /// That changes how many blocks can be resident.
    pub fn prefer_cache(&mut self, device: &Device, preference: CachePreference) -> Result<()> {
        self.last_grid.take_if(|(grid, _)| grid.is_cooperative || self.function.has_grid_barrier);
        self.function.prefer_cache(device, preference)
    }

    /// The shape of `grid`, or `None` if it is empty.
    #[inline]
    pub fn shape(&mut self, device: &Device, grid: &Grid) -> Result<Option<Shape>> {
        match &self.last_grid {
            Some((last, shape)) if last == grid => Ok(*shape),
            _ => Ok(self.last_grid.insert((*grid, self.function.shape(device, *grid)?)).1),
        }
    }

    /// # Safety
    ///
    /// `arguments` must be the kernel's, packed.
    #[inline]
    pub unsafe fn launch(&mut self, shape: Shape, arguments: *const u8) -> Launch {
        let Self { name, descriptor, compiled, tag, .. } = *self;
        let proved = self.function.proved.as_mut().ok();
        // SAFETY: the caller's contract is the same.
        let proved = proved.and_then(|it| unsafe { it.choose(shape, arguments) });
        let (entry, reciprocals) = proved.unwrap_or((&self.function.entry, [0; _]));
        let &EntryPoint { handle: function, stack_bytes, thread_shared_bytes, .. } = entry;
        Launch {
            name,
            descriptor,
            compiled,
            function,
            stack_bytes,
            thread_shared_bytes,
            tag,
            shape,
            arguments,
            reciprocals,
        }
    }

    /// The verdict that a launch would get. That on the latest one stays.
    ///
    /// # Safety
    ///
    /// `arguments` must be the kernel's, packed.
    pub unsafe fn judge(
        &self,
        device: &Device,
        grid: Grid,
        arguments: *const u8,
    ) -> Result<Verdict> {
        let (shape, mut proof) = (self.function.shape(device, grid)?, self.proof().cloned());
        if let (Some(shape), Ok(proof)) = (shape, &mut proof) {
            // SAFETY: the caller's contract is the same.
            unsafe { proof.choose(shape, arguments) };
        }
        Ok(self.verdict(shape, proof.as_ref().map_err(|reason| *reason)))
    }

    fn proof(&self) -> Result<&Proved, &'static str> {
        self.function.proved.as_ref().map_err(|reason| *reason)
    }

    /// `proof` has just judged a launch of `shape`, unless that is empty.
    fn verdict(&self, shape: Option<Shape>, proof: Result<&Proved, &'static str>) -> Verdict {
        let unproved = match (proof, shape) {
            (Err(reason), _) => Some(Unproved::Absent(reason)),
            (_, None) => Some(Unproved::EmptyGrid),
            (Ok(proof), _) => proof.explain(self.compiled.expect("a proof is part of an image")),
        };
        let resources = self.function.resources(proof.ok().filter(|_| unproved.is_none()));
        Verdict::new(self.name, resources, unproved)
    }

    /// The constants that the kernel may read.
    #[inline]
    fn constants(&self, values: &Values) -> Cow<'static, [IdBytes]> {
        match self.compiled {
            Some(compiled) => compiled.constants.into(),
            None => values.0.keys().copied().collect(),
        }
    }

    /// The device's values of the kernel's constants, and the buffers that they now hold.
    pub fn reach(&self, device: &Device, values: &mut Values) -> Result<Vec<Access>> {
        let mut accesses = Vec::new();
        for &id in self.constants(values).iter() {
            let value = values.get(id, device.connection())?;
            accesses.push(value.memory);
            accesses.extend(value.bindings.iter().map(|binding| binding.access));
        }
        Ok(accesses)
    }

    /// Refreshes the kernel's constants on `stream`, and adds them and the buffers that they
    /// hold to `accesses`, which has those of the arguments.
    #[inline]
    pub fn gather_constants(
        &mut self,
        device: &Device,
        stream: StreamId,
        values: &mut Values,
        accesses: &mut Accesses,
    ) -> Result<()> {
        let arguments = accesses.len();
        for (n, &id) in self.constants(values).iter().enumerate() {
            let value = values.get(id, device.connection())?;
            if let Some(copy) = self.copies.get_mut(n) {
                let to = copy.allocation.whole(true);
                if to.bytes > 0 && device.driver().is_captured(stream) {
                    copy.version = u64::MAX;
                    value.record_snapshot(device, stream, to)?;
                } else if copy.version != value.version && to.bytes > 0 {
                    // SAFETY: the image's variable has the constant's size.
                    unsafe { device.driver().copy(stream, to, value.part(0, to.bytes, false))? };
                    copy.version = copy.version.max(value.version);
                }
                accesses.push(copy.allocation.whole(false));
            }
            for binding in &value.bindings {
                if accesses[..arguments].iter().any(|other| other.conflicts_with(&binding.access)) {
                    return Err(overlap(self.name, value.name));
                }
                accesses.push(binding.access);
            }
        }
        Ok(())
    }
}

#[cold]
fn overlap(kernel: &str, constant: &str) -> Error {
    let message = format!(
        "cannot launch `{kernel}`: an argument overlaps a buffer that it reaches through \
         `{constant}`, and one of the two is written; use the buffer in one way only"
    );
    Error::new(ErrorKind::InvalidArguments, message)
}
