//! What plkb does beyond storing clauses and answering goals. Each feature uses `kb` from outside.

pub mod audit;
pub mod explain;
pub mod fol;
pub mod interview;
pub mod memory;
pub mod optimize;
pub mod solve;

use crate::kb::Extensions;

/// All that the knowledge base knows of the features.
pub const EXTENSIONS: Extensions = Extensions {
    observers: &[|| Box::<memory::Mirror>::default()],
    declarations: &interview::DECLARATIONS,
    naming_by_id: &[memory::DETAIL_NAME],
};
