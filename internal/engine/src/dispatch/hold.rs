//! Reference counts that keep a domain from being destroyed while it is in use.

use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::text::CleanStr;

/// One counted reference to a domain. Dropping the last one destroys the domain.
pub struct Hold(&'static DomainEntry);

impl Hold {
    pub fn by_name(name: CleanStr<'_>) -> Self {
        Self(DomainEntry::held(name))
    }

    /// Takes another reference to a domain that is permanent or already held.
    #[inline]
    pub fn another(domain: &'static DomainEntry) -> Self {
        domain.hold();
        Self(domain)
    }

    #[inline]
    pub fn domain(&self) -> &'static DomainEntry {
        self.0
    }
}

impl Clone for Hold {
    #[inline]
    fn clone(&self) -> Self {
        Self::another(self.0)
    }
}

impl Drop for Hold {
    #[inline]
    fn drop(&mut self) {
        release(self.0);
    }
}

/// Releases a reference that was taken with `DomainEntry::hold` and not through a [`Hold`].
#[inline]
pub fn release(domain: &'static DomainEntry) {
    #[cold]
    fn destroy(domain: &'static DomainEntry) {
        domain.destroy(|| {
            for backend in Runtime::started()
                .iter()
                .flat_map(|runtime| &runtime.backends)
            {
                backend.destroy_domain(domain);
            }
        });
    }
    if domain.release() {
        destroy(domain);
    }
}
