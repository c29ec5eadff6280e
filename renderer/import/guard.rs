//! Runs other people's decoders, some of which panic on a damaged file.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would now become an [`Error`](crate::Error), as one does in the decoder
/// of a damaged image or mesh. A program's panic hook can ask, and keep quiet about those.
pub fn is_catching_panics() -> bool {
    IS_GUARDED.get()
}

/// Turns a panic in `decode` into an error. Whatever `decode` was changing must then be dropped.
pub fn guarded<T>(decode: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err("the decoder gave up on it".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_still_reaches_the_hook_of_the_program() {
        thread_local! {
            static WAS_CATCHING: Cell<Option<bool>> = const { Cell::new(None) };
        }
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            WAS_CATCHING.set(Some(is_catching_panics()));
            report(panic);
        }));
        assert_eq!(guarded(|| Ok(1)), Ok(1));
        assert_eq!(guarded::<u8>(|| panic!("index out of range")), Err("the decoder gave up on it".into()));
        assert_eq!((WAS_CATCHING.get(), is_catching_panics()), (Some(true), false));
    }
}
