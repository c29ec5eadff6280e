//! The C API, from which cbindgen makes `include/conelight.h`. That says what a caller has to keep to.
#![allow(unsafe_code, clippy::missing_safety_doc)]
#![expect(dead_code, reason = "some constants are only for the header")]

mod gi;
mod host;
mod world;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use crate::{Error, Result};

/// How a call has ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConelightStatus {
    Ok = 0,
    /// An argument cannot be used. The message starts with its name, and nothing has changed.
    BadArgument = 1,
    /// The device lacks something, or has failed.
    DeviceError = 2,
    OutOfMemory = 3,
    /// A fault in the library. Destroy the object that the call was given.
    InternalError = 4,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last call that failed. It is never null, and valid until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn conelight_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.as_ptr())
}

/// Takes a level from 1 for errors to 4 for details, and a message. Any thread may call it.
pub type ConelightLog = Option<unsafe extern "C" fn(user: *mut c_void, level: u32, message: *const c_char)>;

/// With the address of its user's data.
static LOG: Mutex<(ConelightLog, usize)> = Mutex::new((None, 0));

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, about: &log::Metadata<'_>) -> bool {
        about.target().starts_with(env!("CARGO_PKG_NAME"))
    }

    fn log(&self, record: &log::Record<'_>) {
        let (callback, user) = *LOG.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(callback) = callback.filter(|_| self.enabled(record.metadata())) {
            let (user, message) = (std::ptr::with_exposed_provenance_mut(user), c_string(record.args()));
            // SAFETY: The program has given both for this.
            unsafe { callback(user, record.level() as u32, message.as_ptr()) };
        }
    }

    fn flush(&self) {}
}

/// Has the library's messages go to a function, or with null nowhere, as they do at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_set_log(callback: ConelightLog, user: *mut c_void) {
    *LOG.lock().unwrap_or_else(PoisonError::into_inner) = (callback, user.expose_provenance());
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
}

fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "")).unwrap_or_default()
}

/// Runs the body of a function, so that no error and no panic leaves it.
fn call(body: impl FnOnce() -> Result<()>) -> ConelightStatus {
    let (status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return ConelightStatus::Ok,
        Ok(Err(error @ Error::Input(_))) => (ConelightStatus::BadArgument, error.to_string()),
        Ok(Err(Error::OutOfMemory)) => (ConelightStatus::OutOfMemory, "the device is out of memory".into()),
        Ok(Err(error)) => (ConelightStatus::DeviceError, error.to_string()),
        Err(panic) => {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            (ConelightStatus::InternalError, format!("conelight has a fault: {}", text.unwrap_or_default()))
        }
    };
    LAST_ERROR.set(c_string(message));
    status
}

fn refusal(argument: &str, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{argument}: {cause}"))
}

/// A pointer that a caller from C has promised to be null or valid.
struct In<T>(*const T);

/// The same, to write to.
struct Out<T>(*mut T);

impl<T> In<T> {
    fn optional(&self) -> Option<&T> {
        // SAFETY: It is null or valid.
        unsafe { self.0.as_ref() }
    }

    fn get(&self, name: &str) -> Result<&T> {
        self.optional().ok_or_else(|| refusal(name, "it is null"))
    }

    /// Null counts as none if it `may_be_null`.
    fn items(&self, name: &str, count: usize, may_be_null: bool) -> Result<&[T]> {
        /// Far more than any limit lets through, and far from overflowing a size.
        const MAX_COUNT: usize = 1 << 32;
        match self.0.is_null() {
            _ if count > MAX_COUNT => Err(refusal(name, format!("it cannot have {count} items"))),
            true if may_be_null || count == 0 => Ok(&[]),
            true => Err(refusal(name, "it is null")),
            // SAFETY: The caller has said that there are so many.
            false => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

impl In<c_char> {
    fn text(&self, name: &str) -> Result<Option<&str>> {
        // SAFETY: It is a string that ends with a zero.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_str());
        text.transpose().map_err(|_| refusal(name, "it is not UTF-8"))
    }
}

impl<T> Out<T> {
    /// For an object of ours.
    fn get(&mut self, name: &str) -> Result<&mut T> {
        // SAFETY: It is null or valid, and no other thread uses it.
        unsafe { self.0.as_mut() }.ok_or_else(|| refusal(name, "it is null"))
    }

    /// Writes what `make` returns, which does not run if there is nowhere to write to.
    fn fill(&self, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
        if self.0.is_null() {
            return Err(refusal(name, "it is null"));
        }
        // SAFETY: It is valid.
        make().map(|value| unsafe { self.0.write(value) })
    }

    /// For an object of ours, which came from a `Box`.
    fn destroy(self) {
        call(|| {
            // SAFETY: It is not used again.
            drop((!self.0.is_null()).then(|| unsafe { Box::from_raw(self.0) }));
            Ok(())
        });
    }
}

/// One of `values`, by a number that came from C.
fn choice<T: Copy>(name: &str, number: u32, values: &[T]) -> Result<T> {
    let value = values.get(number as usize).copied();
    value.ok_or_else(|| refusal(name, format!("it must be from 0 to {}, not {number}", values.len() - 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(call(|| panic!("index {} is out of range", 7)), ConelightStatus::InternalError);
        assert!(
            LAST_ERROR.with_borrow(|message| message.to_str().unwrap().ends_with("index 7 is out of range"))
        );
    }
}
