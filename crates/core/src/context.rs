//! What a piece of work may use, and how it reaches its caller.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Fault, Result};
use crate::events::Event;
use crate::memory;
use crate::wording::byte_size;

type Listener = dyn Fn(Event) + Send + Sync;

/// Threads, a memory budget, a listener for progress and warnings, and a way to cancel.
///
/// None of these changes a result. A clone shares them all, so cancelling one clone cancels the
/// others.
#[derive(Clone, Default)]
pub struct Context {
    pool: Option<Arc<Pool>>,
    budget: Arc<OnceLock<usize>>,
    /// The bytes of the budget that callers further up hold.
    held: usize,
    listener: Option<Arc<Listener>>,
    cancelled: Arc<AtomicBool>,
}

/// Its threads start when they are first needed.
struct Pool {
    threads: usize,
    started: OnceLock<Result<ThreadPool>>,
}

impl Context {
    /// Works on the caller's rayon pool, within 85% of the memory that the process is allowed, and
    /// in silence.
    pub fn new() -> Self {
        Self::default()
    }

    /// Works on `threads` threads of its own; 0 is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            pool: Some(Arc::new(Pool {
                threads,
                started: OnceLock::new(),
            })),
            ..self
        }
    }

    /// Refuses a fit that is estimated to need more than `bytes`.
    pub fn memory(self, bytes: usize) -> Self {
        Self {
            budget: Arc::new(bytes.into()),
            ..self
        }
    }

    /// Sends progress, notices and warnings to `listener`.
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self {
            listener: Some(Arc::new(listener)),
            ..self
        }
    }

    /// Makes all work under this context, now and later, end with [`Fault::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Long loops call this between their steps.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(Fault::Cancelled, "the work was cancelled"));
        }
        Ok(())
    }

    /// Runs `work` so that its parallel loops use this context's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.check_cancelled()?;
        let Some(pool) = &self.pool else {
            return work();
        };
        let start = || {
            ThreadPoolBuilder::new()
                .num_threads(pool.threads)
                .build()
                .map_err(|cause| {
                    Error::usage(format!("cannot start {} threads: {cause}", pool.threads))
                        .hint("ask for fewer")
                })
        };
        pool.started
            .get_or_init(start)
            .as_ref()
            .map_err(Error::clone)?
            .install(work)
    }

    /// This context once `bytes` more are held, or a refusal that names the `work` and how to
    /// `shrink` it.
    pub fn reserve(&self, bytes: usize, work: &str, shrink: &str) -> Result<Self> {
        let held = self.held.saturating_add(bytes);
        let need = format!("{work} needs about {}", byte_size(held));
        self.send(Event::Debug(&need));
        if held <= self.budget() {
            return Ok(Self {
                held,
                ..self.clone()
            });
        }
        Err(Error::usage(format!(
            "{need} of memory, and the budget is {}",
            byte_size(self.budget())
        ))
        .hint(format!(
            "raise --memory if the machine has more, or {shrink}"
        )))
    }

    /// The bytes of the budget that are not yet reserved.
    pub fn memory_left(&self) -> usize {
        self.budget().saturating_sub(self.held)
    }

    fn budget(&self) -> usize {
        *self.budget.get_or_init(memory::default_budget)
    }

    pub fn notice(&self, message: impl AsRef<str>) {
        self.send(Event::Notice(message.as_ref()));
    }

    pub fn warn(&self, message: impl AsRef<str>) {
        self.send(Event::Warning(message.as_ref()));
    }

    /// Starts a task of `total` steps, or of an unknown number of rows. It ends when the result is
    /// dropped.
    pub fn progress<'a>(&'a self, task: &'a str, total: Option<usize>) -> Progress<'a> {
        self.send(Event::Progress {
            task,
            done: 0,
            total,
        });
        Progress {
            context: self,
            task,
            total,
            done: AtomicUsize::new(0),
        }
    }

    fn send(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }
}

/// A task under way.
pub struct Progress<'a> {
    context: &'a Context,
    task: &'a str,
    total: Option<usize>,
    done: AtomicUsize,
}

impl Progress<'_> {
    /// Counts `steps` more as done, and fails if the work has been cancelled.
    pub fn advance(&self, steps: usize) -> Result<()> {
        let done = self.done.fetch_add(steps, Ordering::Relaxed) + steps;
        self.context.send(Event::Progress {
            task: self.task,
            done,
            total: self.total,
        });
        self.context.check_cancelled()
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.context.send(Event::Finished { task: self.task });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_context_has_its_own_threads() {
        for threads in [1, 3] {
            let found = Context::new()
                .threads(threads)
                .install(|| Ok(rayon::current_num_threads()));
            assert_eq!(found.unwrap(), threads);
        }
    }

    #[test]
    fn reservations_add_up_and_end_with_their_holder() {
        let context = Context::new().memory(100);
        let holding = context.reserve(60, "reading", "read less").unwrap();
        assert_eq!((holding.memory_left(), context.memory_left()), (40, 100));
        let refusal = holding.reserve(60, "fitting", "fit less").err().unwrap();
        assert_eq!(
            refusal.message,
            "fitting needs about 120 B of memory, and the budget is 100 B"
        );
    }
}
