//! Cutting a list by the size of its items.

/// A stream's parts are about this large, far below what gRPC clients accept.
pub const PART_BYTES: usize = 256 * 1024;

/// As many items as make one part of a stream. It is empty only when they have run out.
pub fn next_part<T>(items: &mut impl Iterator<Item = T>, size: impl Fn(&T) -> usize) -> Vec<T> {
    let (mut part, mut bytes) = (Vec::new(), 0);
    while bytes < PART_BYTES
        && let Some(item) = items.next()
    {
        bytes += size(&item);
        part.push(item);
    }
    part
}

/// The first items, up to a number of them and a total size.
pub fn first_within<T>(
    items: impl IntoIterator<Item = T>,
    (max_count, max_bytes): (u64, u64),
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    let mut bytes = 0;
    items.into_iter().take(usize::try_from(max_count).unwrap_or(usize::MAX)).take_while(move |item| {
        bytes += size(item) as u64;
        bytes <= max_bytes
    })
}
