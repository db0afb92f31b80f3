/// e⁻ˣ for x ≥ 0, without calls or branches, so that loops over it are vectorised. It is 0 in place of a subnormal.
#[inline(always)]
pub fn decay(x: f64) -> f64 {
    // Adding this rounds to a whole number, which the last bits then hold.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    // ln 2, in a part whose multiples are exact, and the rest.
    const LN_2: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut order) = ([1.0; 14], 1);
        while order < 14 {
            terms[order] = terms[order - 1] / order as f64;
            order += 1;
        }
        terms
    };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let halvings = rounded - ROUNDER;
    let rest = (halvings * LN_2.0 - x) + halvings * LN_2.1;
    // Taylor's series, with its even and its odd terms side by side.
    let (square, mut even, mut odd) = (rest * rest, 0.0, 0.0);
    for pair in [12, 10, 8, 6, 4, 2] {
        (even, odd) = ((even + TAYLOR[pair]) * square, (odd + TAYLOR[pair + 1]) * square);
    }
    let series = 1.0 + (rest + (even + rest * odd));
    if x > 708.0 { 0.0 } else { series * f64::from_bits(1023u64.wrapping_sub(rounded.to_bits()) << 52) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_decay_is_the_exponential_to_rounding() {
        for x in (0..70_800).map(|i| 0.01 * f64::from(i)).chain([1e-300, 1e-9]) {
            assert!((decay(x) / (-x).exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert!(decay(709.0) == 0.0 && decay(f64::INFINITY) == 0.0 && decay(f64::NAN).is_nan());
    }
}
