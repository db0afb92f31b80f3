//! The two precisions that the kernels are written for.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use pulp::Simd;

pub trait Real:
    pulp::bytemuck::Pod
    + Debug
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// How many fill a cache line, which is also the widest SIMD register.
    const LANES: usize = 64 / size_of::<Self>();
    const ZERO: Self;
    const ONE: Self;

    type Vector<S: Simd>: Copy;

    /// Rounded, and 0 if so small that its products would be subnormal, which is slow.
    fn of(value: f64) -> Self;
    fn widened(self) -> f64;
    fn root(self) -> Self;

    fn vectors<S: Simd>(values: &[Self]) -> &[Self::Vector<S>];
    fn vectors_mut<S: Simd>(values: &mut [Self]) -> &mut [Self::Vector<S>];
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
    fn times<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;

    /// a·b + c, fused where the processor can. WebAssembly cannot, and pulp would fuse it slowly in software.
    fn multiply_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

macro_rules! real {
    ($real:ty, $least:expr, $vector:ident, [$view:ident, $view_mut:ident, $splat:ident, $sum:ident, $add:ident, $mul:ident, $fused:ident]) => {
        impl Real for $real {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn of(value: f64) -> Self {
                if value.abs() < $least { 0.0 } else { value as Self }
            }

            #[inline(always)]
            fn widened(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn vectors<S: Simd>(values: &[Self]) -> &[S::$vector] {
                S::$view(values).0
            }

            #[inline(always)]
            fn vectors_mut<S: Simd>(values: &mut [Self]) -> &mut [S::$vector] {
                S::$view_mut(values).0
            }

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$sum(vector)
            }

            #[inline(always)]
            fn times<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$mul(a, b)
            }

            #[inline(always)]
            fn multiply_add<S: Simd>(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                if cfg!(target_family = "wasm") {
                    simd.$add(simd.$mul(a, b), c)
                } else {
                    simd.$fused(a, b, c)
                }
            }
        }
    };
}

real!(
    f64,
    0.0,
    f64s,
    [as_simd_f64s, as_mut_simd_f64s, splat_f64s, reduce_sum_f64s, add_f64s, mul_f64s, mul_add_e_f64s]
);
real!(
    f32,
    1e-24,
    f32s,
    [as_simd_f32s, as_mut_simd_f32s, splat_f32s, reduce_sum_f32s, add_f32s, mul_f32s, mul_add_e_f32s]
);
