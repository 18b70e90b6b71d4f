//! Splitting a list among messages by its bytes, since its items may be of any size.

use prost::Message;

/// Small enough to cross a slow link promptly, and to leave a message's 4 MiB to one large item.
const PAGE_BYTES: usize = 256 << 10;

/// Consecutive runs of `items`, each of which fits in a message. None is empty.
pub fn pages<T: Message>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = Vec<T>> {
    // An item's tag and length take a few bytes more.
    let mut items = items.into_iter().map(|item| (item.encoded_len() + 8, item)).peekable();
    std::iter::from_fn(move || {
        let (mut bytes, first) = items.next()?;
        let mut page = vec![first];
        while let Some((size, item)) = items.next_if(|(size, _)| bytes + size <= PAGE_BYTES) {
            bytes += size;
            page.push(item);
        }
        Some(page)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_full_by_its_bytes_and_a_large_item_has_its_own() {
        let items = [100, 100, 100, 900, 0].map(|kibibytes| "x".repeat(kibibytes << 10));
        let paged: Vec<_> = pages(items.clone()).collect();
        assert_eq!(paged.iter().map(Vec::len).collect::<Vec<_>>(), [2, 1, 1, 1]);
        assert!(paged.concat() == items);
    }
}
