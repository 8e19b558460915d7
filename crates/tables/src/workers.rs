//! Streams items through all threads and delivers the results in order.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use quire_core::{Result, catching};

/// Applies `work` to each item on some thread, and gives the results to `deliver` in the items'
/// order.
///
/// A thread holds one item at a time, which bounds memory, and a result is delivered without
/// waiting for the next item to arrive. The error returned is the earliest item's, on any number of
/// threads.
pub fn in_order<I: Send, O>(
    items: impl Iterator<Item = Result<I>> + Send,
    work: impl Fn(I) -> Result<O> + Sync,
    deliver: impl FnMut(O) -> Result<()> + Send,
) -> Result<()> {
    // The source is dropped at its first error or its end, and never asked again.
    let source = Mutex::new(Some(items.enumerate()));
    let sink = Mutex::new((0, deliver, Ok(())));
    let turn_passed = Condvar::new();
    let take = || {
        let mut source = lock(&source);
        let mut items = source.take()?;
        let (place, item) = items.next()?;
        *source = item.is_ok().then_some(items);
        Some((place, item))
    };
    let run = || {
        while let Some((place, item)) = take() {
            let result = item.and_then(|item| catching(|| work(item)));
            let waiting = turn_passed.wait_while(lock(&sink), |(turn, ..)| *turn != place);
            let (turn, deliver, outcome) = &mut *waiting.unwrap_or_else(PoisonError::into_inner);
            if outcome.is_ok() {
                *outcome = result.and_then(|result| catching(|| deliver(result)));
            }
            *turn += 1;
            turn_passed.notify_all();
            if outcome.is_err() {
                return;
            }
        }
    };
    // Plain threads, because a rayon worker that waits for its turn could be holding up stolen
    // work.
    std::thread::scope(|scope| {
        for _ in 1..rayon::current_num_threads() {
            scope.spawn(run);
        }
        run();
    });
    sink.into_inner().unwrap_or_else(PoisonError::into_inner).2
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use quire_core::Error;

    use super::*;

    #[test]
    fn results_keep_their_order_and_stop_at_the_first_error() {
        let mut delivered = Vec::new();
        let work = |n: u64| {
            std::thread::sleep(std::time::Duration::from_micros(n * 37 % 200));
            if n >= 60 {
                Err(Error::data(n.to_string()))
            } else {
                Ok(n)
            }
        };
        let outcome = in_order((0..100).map(Ok), work, |n| {
            delivered.push(n);
            Ok(())
        });
        assert_eq!(delivered, (0..60).collect::<Vec<_>>());
        assert_eq!(outcome.unwrap_err().message, "60");
    }
}
