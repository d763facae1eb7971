//! The one place where errors and panics become statuses and messages.

use super::arithmetic::with_defaults;
use super::message::Message;
use super::status::{Failure, KANTOR_ERROR_INTERNAL};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::OnceLock;

type Hook = dyn Fn(&PanicHookInfo<'_>) + Sync + Send;

thread_local! {
    /// For failures that have no handle.
    pub(super) static THREAD_MESSAGE: Message = const { Message::new() };
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn guard(message: &Message, body: impl FnOnce() -> Result<i32, Failure>) -> i32 {
    with_defaults(|| catch(message, body))
}

fn catch(message: &Message, body: impl FnOnce() -> Result<i32, Failure>) -> i32 {
    silence_our_panics();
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
    // The new hook captures nothing, so that boxing it cannot run out of memory.
    static OTHERS: OnceLock<Box<Hook>> = OnceLock::new();
    OTHERS.get_or_init(|| {
        let others = panic::take_hook();
        panic::set_hook(Box::new(|info| {
            let on_worker =
                std::thread::current().name().is_some_and(|name| name.starts_with("kantor-"));
            OTHERS.get().filter(|_| !INSIDE.get() && !on_worker).inspect(|others| others(info));
        }));
        others
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let message = Message::new();
        assert_eq!(guard(&message, || panic!("row {}", 7)), KANTOR_ERROR_INTERNAL);
        assert!(message.text().ends_with("row 7"));
    }
}
