//! Call sites: a flag that goes off at most once, and a plan that is made at the first call.

use super::backend::Direct;
use super::default_name;
use super::draft::Draft;
use super::labels::{Domain, Label, Location};
use super::lock::{Lock, Slot};
use super::note::{Note, Stored};
use super::runtime::{Runtime, attend};
use super::text::Owned;
use super::thread;
use crate::__private::{Args, Meta};
use crate::value::Value;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Site {
    /// Since this never comes back on, a range can test it again at its end, and need not keep the
    /// first answer in a register.
    enabled: AtomicBool,
    plan: Slot<Plan>,
    describe: fn() -> Meta,
}

/// What an enabled site does in one epoch.
pub struct Plan {
    epoch: u32,
    /// The epoch if there is a `direct` path, or else a number that no thread has.
    direct_epoch: u32,
    direct: &'static dyn Direct,
    note: &'static Note,
}

struct NoDirect;

impl Direct for NoDirect {
    extern "C" fn mark(&self) {}
    extern "C" fn push(&self) {}
    extern "C" fn pop(&self) {}
}

/// Serialises the making of plans, and with it the clearing of flags.
static PLANNING: Lock<()> = Lock::new(());

impl Site {
    pub const fn new(describe: fn() -> Meta) -> Self {
        Self { enabled: AtomicBool::new(true), plan: Slot::empty(), describe }
    }

    #[inline(always)]
    pub(super) fn is_enabled(&self) -> bool {
        self.enabled.load(Relaxed)
    }

    /// The short way to the only back end, if this site and this thread can take it.
    #[inline(always)]
    pub(super) fn direct(&self) -> Option<&'static dyn Direct> {
        let epoch = thread::direct_epoch();
        self.plan.get().filter(|plan| plan.direct_epoch == epoch).map(|plan| plan.direct)
    }

    /// All that is static about the site. `None` if it is off, or the thread is busy.
    #[inline]
    pub(super) fn note(&self) -> Option<&'static Note> {
        match self.plan.get() {
            _ if thread::is_busy() => None,
            Some(plan) if plan.epoch == thread::epoch() => Some(plan.note),
            _ => self.make_plan(),
        }
    }

    #[cold]
    fn make_plan(&self) -> Option<&'static Note> {
        let note = attend(|runtime| {
            PLANNING.with(|()| match self.plan.get() {
                Some(plan) if plan.epoch == thread::epoch() => Some(plan.note),
                _ if !self.is_enabled() => None,
                old => {
                    let note = old.map(|plan| plan.note).or_else(|| resolve(runtime, &(self.describe)()));
                    self.enabled.store(note.is_some(), Relaxed);
                    note.inspect(|note| self.plan.set(Plan::new(runtime, note)))
                }
            })
        });
        if note.is_none() {
            self.enabled.store(false, Relaxed);
        }
        note?
    }
}

impl Plan {
    fn new(runtime: &Runtime, note: &'static Note) -> &'static Self {
        let direct = match runtime.backends[..] {
            [only] if !note.sync && !runtime.settings.sync => only.direct(note),
            _ => None,
        };
        let epoch = thread::epoch();
        let (direct_epoch, direct) = direct.map_or((u32::MAX, &NoDirect as _), |direct| (epoch, direct));
        Box::leak(Box::new(Self { epoch, direct_epoch, direct, note }))
    }
}

/// The site's note, unless the filter or every back end turns it down.
fn resolve(runtime: &Runtime, meta: &Meta) -> Option<&'static Note> {
    if Some(meta.level) > runtime.settings.filter.finest(meta.domain, meta.module) {
        return None;
    }
    let clean = |text: &str| Owned::new(format_args!("{text}"));
    let domain = Domain::permanent(clean(meta.domain).get());
    if !runtime.backends.iter().any(|backend| backend.wants(domain)) {
        return None;
    }
    let name = meta.name.map_or_else(|| clean(&default_name::of(meta.path)), clean);
    let label = match meta.unit {
        Some(unit) => Label::shared(domain, name.get(), clean(unit).get()),
        None => Label::new(
            domain,
            name.get(),
            clean("").get(),
            Some(Location { file: meta.file, line: meta.line, is_template: meta.is_template }),
        ),
    };
    let mut note = Note { color: meta.color, level: meta.level, sync: meta.sync, ..Note::new(label) };
    note.category = match meta.category_name {
        Some(name) => Some(Stored::Text(note.texts.add(format_args!("{name}")))),
        None => (meta.category_id != 0).then_some(Stored::Number(Value::U64(meta.category_id.into()))),
    };
    Some(Box::leak(Box::new(note)))
}

impl Draft {
    /// For call sites of other libraries, which have no static of ours but an `address` of theirs.
    pub(crate) fn of_foreign_site(
        address: usize,
        meta: &Meta,
        arguments: &mut dyn FnMut(&mut Args),
    ) -> Option<Args> {
        type Notes = BTreeMap<(usize, &'static str), Option<&'static Note>>;
        static NOTES: Lock<Notes> = Lock::new(BTreeMap::new());
        let note = attend(|runtime| {
            NOTES.with(|notes| *notes.entry((address, meta.domain)).or_insert_with(|| resolve(runtime, meta)))
        })??;
        Some(Args(Self::evaluate(note, arguments)))
    }
}
