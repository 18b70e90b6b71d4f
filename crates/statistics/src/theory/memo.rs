//! A cache of lists of numbers, of bounded size.

use std::collections::HashMap;
use std::sync::Arc;

const MAX_BYTES: usize = 32 << 20;
const BYTES_PER_ENTRY: usize = 64;

#[derive(Default)]
pub(super) struct Memo {
    lists: HashMap<String, Arc<[f64]>>,
    bytes: usize,
}

impl Memo {
    pub(super) fn get_or_compute(&mut self, key: String, compute: impl FnOnce() -> Vec<f64>) -> Arc<[f64]> {
        if let Some(list) = self.lists.get(&key) {
            return Arc::clone(list);
        }
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        let list: Arc<[f64]> = compute().into();
        self.bytes += BYTES_PER_ENTRY + key.len() + size_of_val(&*list);
        self.lists.insert(key, Arc::clone(&list));
        list
    }
}
