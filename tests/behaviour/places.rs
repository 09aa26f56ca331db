//! Where a kernel can be written.

use kernite::prelude::*;
use kernite_tests::on_every_device;

mod left {
    use kernite::prelude::*;

    const MARK: u32 = 1;

    #[kernel]
    pub fn mark(out: &[Slot<u32>]) {
        out[0].set(MARK);
    }
}

mod right {
    // No name of the prelude is in scope, and some of the standard ones are taken.
    #[allow(dead_code, non_camel_case_types)]
    mod shadowed {
        pub struct Result;
        pub struct Option;
        pub struct Some;
        pub struct Ok;
        pub struct core;
    }
    #[allow(unused_imports)]
    use shadowed::*;

    #[kernite::kernel]
    pub(super) fn mark(out: &[kernite::Slot<u32>]) {
        out[1].set(2);
    }
}

macro_rules! define_marks {
    ($($name:ident at $index:literal),*) => {$(
        #[kernel]
        fn $name(out: &[Slot<u32>]) {
            out[$index].set($index + 1);
        }
    )*};
}

define_marks!(third at 2, größe at 3);

#[test]
fn in_modules_macros_and_function_bodies() {
    use left::mark as renamed;

    on_every_device(|device| {
        let (one, mut out) = (Grid::new(1, 1), device.zeroed(6)?);
        renamed::launch(device, one, &mut out)?;
        right::mark::launch(device, one, &mut out)?;
        third::launch(device, one, &mut out)?;
        größe::launch(device, one, &mut out)?;
        // These two have the same path.
        {
            #[kernel]
            fn mark(out: &[Slot<u32>]) {
                out[4].set(5);
            }
            mark::launch(device, one, &mut out)?;
        }
        {
            #[kernel]
            fn mark(out: &[Slot<u32>]) {
                out[5].set(6);
            }
            mark::launch(device, one, &mut out)?;
        }
        assert_eq!(out.to_vec()?, [1, 2, 3, 4, 5, 6]);
        Ok(())
    });
}

#[test]
fn with_a_name_that_means_something_to_a_gpu() {
    #[kernel]
    fn exp(out: &[Slot<f64>]) {
        out[0].set(out[0].get().exp());
    }

    #[kernel]
    fn r#loop(out: &[Slot<f64>]) {
        out[0].set(out[0].get() + 1.0);
    }

    on_every_device(|device| {
        let mut out = device.zeroed(1)?;
        exp::launch(device, Grid::new(1, 1), &mut out)?;
        r#loop::launch(device, Grid::new(1, 1), &mut out)?;
        assert_eq!(out.to_vec()?, [2.0]);
        Ok(())
    });
}

#[test]
fn in_a_library_that_this_crate_instantiates() {
    #[derive(Debug, Clone, Copy, PartialEq, DeviceCopy)]
    struct Local(u16);

    on_every_device(|device| {
        let mut locals = device.upload(&[Local(0); 2])?;
        kernite_test_library::fill::launch(device, Grid::cover(2), Local(9), &mut locals)?;
        assert_eq!(locals.to_vec()?, [Local(9); 2]);

        // Both crates have this instance.
        let mut bytes = device.zeroed(2)?;
        kernite_test_library::fill_with_bytes(1, &mut bytes)?;
        kernite_test_library::fill::launch(
            device,
            Grid::cover(1),
            2_u8,
            &mut bytes.view_mut(1..)?,
        )?;
        assert_eq!(bytes.to_vec()?, [1, 2]);
        Ok(())
    });
}
