//! Pages in key order. A page's position follows from where it was cut off, so keys are never compared.

use std::collections::HashMap;

use crate::plan::PageId;

/// A linked list. A page that is forgotten keeps only its link, so a long read costs 16 bytes a page here.
pub struct PageList<T> {
    next: Vec<Option<PageId>>,
    live: HashMap<PageId, T>,
}

impl<T> PageList<T> {
    /// The members get the ids from 0 on.
    pub fn new(members: impl IntoIterator<Item = T>) -> Self {
        let live: HashMap<_, _> = members.into_iter().enumerate().collect();
        Self { next: (1..=live.len()).map(|id| (id < live.len()).then_some(id)).collect(), live }
    }

    pub fn insert_after(&mut self, id: PageId, member: T) -> PageId {
        let new = self.next.len();
        let following = self.next[id].replace(new);
        self.next.push(following);
        self.live.insert(new, member);
        new
    }

    pub fn forget(&mut self, id: PageId) {
        self.live.remove(&id);
    }

    pub fn order(&self) -> impl Iterator<Item = PageId> {
        std::iter::successors((!self.next.is_empty()).then_some(0), |&id| self.next[id])
    }

    pub fn live(&self) -> impl Iterator<Item = (PageId, &T)> {
        self.order().filter_map(|id| Some((id, self.live.get(&id)?)))
    }
}

impl<T> std::ops::Index<PageId> for PageList<T> {
    type Output = T;

    fn index(&self, id: PageId) -> &T {
        &self.live[&id]
    }
}

impl<T> std::ops::IndexMut<PageId> for PageList<T> {
    fn index_mut(&mut self, id: PageId) -> &mut T {
        self.live.get_mut(&id).expect("a page is not used after it has been forgotten")
    }
}
