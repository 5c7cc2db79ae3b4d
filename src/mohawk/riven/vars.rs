//! A `VARS` record holds a saved game's variables. Their names are in the saved game's `NAME`
//! resource, in the same order.
//!
//! See "Riven" in docs/formats.md.

use crate::mohawk::record::{Long, Record, Rest, fields};

fields! {
    pub struct Variables {
        variables: Rest<Variable>,
    }

    pub struct Variable {
        /// This is the variable's reference count.
        references: Long,
        is_set: Long,
        value: Long,
    }
}

impl Record for Variables {}
