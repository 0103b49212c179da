//! Keeping a reply's warnings few, without hiding that there were more.

/// Takes the place of the warnings past a limit.
const LEFT_OUT: &str = "Further warnings were left out.";

/// The first `max` warnings, and a last one that says so if there are more.
pub fn limited(warnings: impl IntoIterator<Item = String>, max: usize) -> Vec<String> {
    let mut kept: Vec<String> = warnings.into_iter().take(max + 1).collect();
    if let Some(one_too_many) = kept.get_mut(max) {
        *one_too_many = LEFT_OUT.into();
    }
    kept
}
