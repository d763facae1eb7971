//! The one place where errors and panics become statuses and messages.

use super::status::{Failure, KANTOR_ERROR_INTERNAL};
use std::cell::Cell;
use std::ffi::c_char;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

const MESSAGE_BYTES: usize = 512;

/// Text for C in a fixed buffer, so that running out of memory can be reported too.
pub(super) struct Message(Cell<[u8; MESSAGE_BYTES]>);

impl Message {
    pub const fn new() -> Self {
        Self(Cell::new([0; MESSAGE_BYTES]))
    }

    pub fn set(&self, text: impl std::fmt::Display) {
        let mut bytes = [0; MESSAGE_BYTES];
        // Text that does not fit is cut, at a whole character.
        if write!(&mut bytes[..MESSAGE_BYTES - 1], "{text}").is_err() {
            let whole = bytes.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
            bytes[whole..].fill(0);
        }
        self.0.set(bytes);
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}

thread_local! {
    /// For failures that have no handle.
    pub(super) static THREAD_MESSAGE: Message = const { Message::new() };
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn guard(message: &Message, body: impl FnOnce() -> Result<i32, Failure>) -> i32 {
    static QUIET: Once = Once::new();
    QUIET.call_once(silence_our_panics);
    let outer = INSIDE.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    INSIDE.set(outer);
    match outcome {
        Ok(Ok(status)) => status,
        Ok(Err(failure)) => {
            message.set(&failure);
            failure.code()
        }
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no details");
            message.set(format_args!("a fault in Kantor, which should be reported: {text}"));
            KANTOR_ERROR_INTERNAL
        }
    }
}

/// `guard`, for functions that have no handle.
pub(super) fn guard_thread(body: impl FnOnce() -> Result<i32, Failure>) -> i32 {
    THREAD_MESSAGE.with(|message| guard(message, body))
}

/// The library never prints. Other Rust code in the process keeps its own hook.
fn silence_our_panics() {
    let others = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let on_worker =
            std::thread::current().name().is_some_and(|name| name.starts_with("kantor-"));
        if !INSIDE.get() && !on_worker {
            others(info);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(message: &Message) -> String {
        std::ffi::CStr::from_bytes_until_nul(&message.0.get()).unwrap().to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let message = Message::new();
        assert_eq!(guard(&message, || panic!("row {}", 7)), KANTOR_ERROR_INTERNAL);
        assert!(text(&message).ends_with("row 7"));
    }

    #[test]
    fn a_long_message_is_cut_at_a_whole_character() {
        let message = Message::new();
        message.set("é".repeat(400));
        assert_eq!(text(&message), "é".repeat(255));
    }
}
