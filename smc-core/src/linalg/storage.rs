//! Zeroed memory that starts on a cache line, got so that it costs few page faults.

use std::ops::{Deref, DerefMut};

use super::{Real, vectorized};

/// From this many bytes on, a matrix asks for huge pages.
#[cfg(target_os = "linux")]
const LARGE: usize = 3 << 20;

#[derive(Debug)]
pub enum Storage<T> {
    /// With the offset of its first whole cache line.
    Heap(Vec<T>, usize),
    #[cfg(target_os = "linux")]
    Pages(memmap2::MmapMut),
}

impl<T: Real> Storage<T> {
    /// At least `length` zeros.
    pub fn zeros(length: usize) -> Self {
        Self::pages(length).unwrap_or_else(|| {
            let values = vec![T::ZERO; length + T::LANES];
            let offset = first_line(&values);
            Self::Heap(values, offset)
        })
    }

    #[cfg(target_os = "linux")]
    fn pages(length: usize) -> Option<Self> {
        keep_freed_pages();
        let bytes = Some(length.saturating_mul(size_of::<T>())).filter(|&bytes| bytes >= LARGE)?;
        let pages = memmap2::MmapMut::map_anon(bytes).ok()?;
        // Only advice: the pages serve as well without.
        let _ = pages.advise(memmap2::Advice::HugePage);
        Some(Self::Pages(pages))
    }

    #[cfg(not(target_os = "linux"))]
    fn pages(_: usize) -> Option<Self> {
        None
    }
}

impl Storage<f32> {
    /// The `rows`, each padded with zeros to `stride`. The heap is not zeroed first, which would take half as long again.
    pub fn rounded<'a>(rows: impl ExactSizeIterator<Item = &'a [f64]>, stride: usize) -> Self {
        let length = rows.len() * stride;
        vectorized(
            #[inline(always)]
            move || {
                if let Some(mut pages) = Self::pages(length) {
                    for (to, row) in pages.chunks_exact_mut(stride).zip(rows) {
                        to.iter_mut().zip(row).for_each(|(to, &entry)| *to = entry as f32);
                    }
                    return pages;
                }
                let mut values = Vec::with_capacity(length + f32::LANES);
                let offset = first_line(&values);
                values.resize(offset, 0.0);
                for row in rows {
                    let (lines, rest) = row.as_chunks::<{ f32::LANES }>();
                    for line in lines {
                        values.extend_from_slice(&line.map(|entry| entry as f32));
                    }
                    if let Some(half) = rest.first_chunk::<{ f64::LANES }>() {
                        values.extend_from_slice(&half.map(|entry| entry as f32));
                        values.extend_from_slice(&[0.0; f64::LANES]);
                    }
                }
                Self::Heap(values, offset)
            },
        )
    }
}

fn first_line<T: Real>(values: &[T]) -> usize {
    values.as_ptr().align_offset(T::LANES * size_of::<T>()).min(T::LANES)
}

/// glibc hands freed pages back once they exceed twice the largest block that it has freed, and every trial
/// would then fault its matrices in again. Freeing one large block, untouched, raises that limit.
#[cfg(target_os = "linux")]
fn keep_freed_pages() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(LARGE))));
}

impl<T: Real> Deref for Storage<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(values, offset) => &values[*offset..],
            #[cfg(target_os = "linux")]
            Self::Pages(pages) => pulp::bytemuck::cast_slice(pages),
        }
    }
}

impl<T: Real> DerefMut for Storage<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(values, offset) => &mut values[*offset..],
            #[cfg(target_os = "linux")]
            Self::Pages(pages) => pulp::bytemuck::cast_slice_mut(pages),
        }
    }
}
