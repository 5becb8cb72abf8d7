//! Threads, and what a consumer keeps for each.

use foldhash::HashMap;

#[derive(Clone, Debug, Default)]
pub struct Thread {
    /// An id that is unique within the process.
    pub id: u64,
    /// The system's id, which a later thread may get again.
    pub tid: u64,
    /// The thread's name followed by the system's id. It changes when the thread gets a name.
    pub title: String,
}

impl Thread {
    pub fn new(id: u64, tid: u64, name: Option<&str>) -> Self {
        let title = format!("{} {tid}", name.unwrap_or("thread"));
        Self { id, tid, title }
    }

    pub fn name(&self) -> Option<&str> {
        let (name, _tid) = self.title.rsplit_once(' ')?;
        (name != "thread").then_some(name)
    }
}

/// A map by thread that caches its latest entry, since events come in long runs from one thread.
pub struct PerThread<T> {
    latest: Option<(u64, Box<T>)>,
    others: HashMap<u64, Box<T>>,
}

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        Self {
            latest: None,
            others: HashMap::default(),
        }
    }
}

impl<T> PerThread<T> {
    #[inline]
    pub fn get(&mut self, thread: &Thread, new: impl FnOnce() -> T) -> &mut T {
        self.by_id(thread.id, new)
    }

    #[inline(always)]
    pub fn by_id(&mut self, id: u64, new: impl FnOnce() -> T) -> &mut T {
        if self.latest.as_ref().is_none_or(|latest| latest.0 != id) {
            self.turn_to(id, new);
        }
        &mut self.latest.as_mut().expect("it has just been set").1
    }

    #[inline(never)]
    fn turn_to(&mut self, id: u64, new: impl FnOnce() -> T) {
        let value = self.others.remove(&id).unwrap_or_else(|| new().into());
        self.others.extend(self.latest.replace((id, value)));
    }

    pub fn remove(&mut self, thread: &Thread) -> Option<T> {
        self.remove_id(thread.id)
    }

    pub fn remove_id(&mut self, id: u64) -> Option<T> {
        self.others.extend(self.latest.take());
        self.others.remove(&id).map(|value| *value)
    }

    /// Takes all values out, in the order of their threads' ids.
    pub fn drain(&mut self) -> impl Iterator<Item = T> + use<T> {
        let mut all: Vec<_> = self.others.drain().chain(self.latest.take()).collect();
        all.sort_unstable_by_key(|(id, _)| *id);
        all.into_iter().map(|(_, value)| *value)
    }
}
