use kernite::warpgroup::{E4m3, E5m2, Tf32};

/// Each finite number comes back, and each between two goes to the nearer one, or else to the even one.
fn check_rounding(greatest: u8, widen: fn(u8) -> f32, narrow: fn(f32) -> u8) {
    for bits in 0..greatest {
        let (low, high) = (widen(bits), widen(bits + 1));
        let middle = (low + high) / 2.0;
        let found = [low, middle.next_down(), middle, middle.next_up(), -high].map(narrow);
        assert_eq!(found, [bits, bits, bits + bits % 2, bits + 1, (bits + 1) | 0x80]);
    }
    assert_eq!([1e9, f32::INFINITY].map(narrow), [greatest; 2]);
    assert!(widen(narrow(f32::NAN)).is_nan());
}

#[test]
fn bytes_round_to_the_nearest() {
    assert_eq!([1, 0x38, 0x7e].map(|it| E4m3(it).to_f32()), [1.0 / 512.0, 1.0, 448.0]);
    check_rounding(0x7e, |it| E4m3(it).to_f32(), |it| E4m3::from_f32(it).0);
    check_rounding(0x7b, |it| E5m2(it).to_f32(), |it| E5m2::from_f32(it).0);
}

#[test]
fn e5m2_is_the_upper_half_of_f16() {
    for bits in 0..=u8::MAX {
        let (own, wide) =
            (E5m2(bits).to_f32(), half::f16::from_bits(u16::from(bits) << 8).to_f32());
        assert!(own.to_bits() == wide.to_bits() || own.is_nan() && wide.is_nan(), "{bits}");
    }
}

#[test]
fn tf32_rounds_when_asked_to_and_otherwise_cuts() {
    let step = 1.0 / 1024.0;
    assert_eq!(Tf32(1.0 + 1.75 * step).to_f32(), 1.0 + step);
    let rounded = [0.5, 0.75, 1.5].map(|steps| Tf32::from_f32(1.0 + steps * step).0);
    assert_eq!(rounded, [1.0, 1.0 + step, 1.0 + 2.0 * step]);
    assert!(Tf32::from_f32(f32::from_bits(u32::MAX)).to_f32().is_nan());
}
