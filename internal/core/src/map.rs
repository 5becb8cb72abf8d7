//! A hash map that can initialise a static. With `BTreeMap`, this crate took a third longer to
//! build.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};

pub type Map<K, V> = HashMap<K, V, BuildHasherDefault<DefaultHasher>>;

pub const fn empty<K, V>() -> Map<K, V> {
    Map::with_hasher(BuildHasherDefault::new())
}
