//! `VARS`: a saved game's variables, in the order of its `NAME`.

use crate::mohawk::record::{Long, Record, Rest, fields};

fields! {
    pub struct Variables {
        variables: Rest<Variable>,
    }

    pub struct Variable {
        references: Long,
        is_set: Long,
        value: Long,
    }
}

impl Record for Variables {}
