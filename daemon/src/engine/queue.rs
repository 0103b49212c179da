//! Limits how many calls run at once. The rest wait, and their clients take turns.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::{Code, Error, Result};

/// The client name for the daemon's own calls, such as reading a hand edit or running a watched goal again. No caller
/// could retry those, so they take no room in the queue and are never refused.
pub const OWN_CLIENT: &str = "\0own";

pub struct FairQueue(Arc<Mutex<State>>);

struct State {
    max_running: usize,
    max_waiting: usize,
    running: HashMap<Arc<str>, usize>,
    /// The clients in the order of their turns, each with its calls in the order they came.
    waiting: VecDeque<(Arc<str>, VecDeque<oneshot::Sender<Turn>>)>,
}

/// The right to run. Dropping it lets the next call run.
pub struct Turn {
    state: Arc<Mutex<State>>,
    client: Arc<str>,
}

impl FairQueue {
    pub fn new(max_running: u64, max_waiting: u64) -> Self {
        let (max_running, max_waiting) = (max_running as usize, max_waiting as usize);
        Self(Arc::new(Mutex::new(State {
            max_running,
            max_waiting,
            running: HashMap::new(),
            waiting: VecDeque::new(),
        })))
    }

    /// Waits for a turn, or is `busy`.
    pub async fn enter(&self, client: &str) -> Result<Turn> {
        let granted = {
            let mut state = self.0.lock();
            if state.running.values().sum::<usize>() < state.max_running {
                return Ok(state.grant(&self.0, client.into()));
            }
            state.enqueue(client)
        };
        granted.await.map_err(|_| {
            let state = self.0.lock();
            let detail = format!("{} calls are running and {} are waiting", state.max_running, state.max_waiting);
            Error::new(Code::Busy, detail).hint("Nothing was done. Try again shortly, and send fewer calls at once.")
        })
    }

    pub fn running(&self) -> usize {
        self.0.lock().running.values().sum()
    }

    pub fn waiting(&self) -> usize {
        self.0.lock().waiting.iter().flat_map(|(_, calls)| calls).filter(|call| !call.is_closed()).count()
    }
}

impl State {
    fn grant(&mut self, shared: &Arc<Mutex<State>>, client: Arc<str>) -> Turn {
        *self.running.entry(client.clone()).or_default() += 1;
        Turn { state: shared.clone(), client }
    }

    /// When the queue is full, the newest call of the client that has most in it is turned away.
    fn enqueue(&mut self, client: &str) -> oneshot::Receiver<Turn> {
        let (sender, receiver) = oneshot::channel();
        self.waiting.iter_mut().for_each(|(_, calls)| calls.retain(|call| !call.is_closed()));
        match self.waiting.iter_mut().find(|(name, _)| **name == *client) {
            Some((_, calls)) => calls.push_back(sender),
            None => self.waiting.push_back((client.into(), [sender].into())),
        }
        let counted: Vec<_> = self.waiting.iter_mut().filter(|(name, _)| **name != *OWN_CLIENT).collect();
        if counted.iter().map(|(_, calls)| calls.len()).sum::<usize>() > self.max_waiting
            && let Some((_, calls)) = counted.into_iter().max_by_key(|(name, calls)| (calls.len(), **name == *client))
        {
            calls.pop_back();
        }
        self.waiting.retain(|(_, calls)| !calls.is_empty());
        receiver
    }

    /// The oldest call of the client that has fewest running.
    fn next(&mut self) -> Option<(Arc<str>, oneshot::Sender<Turn>)> {
        let index = (0..self.waiting.len()).min_by_key(|&index| self.running.get(&self.waiting[index].0))?;
        let (client, mut calls) = self.waiting.remove(index)?;
        let call = calls.pop_front()?;
        if !calls.is_empty() {
            self.waiting.push_back((client.clone(), calls));
        }
        Some((client, call))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.running.retain(|client, count| {
            *count -= usize::from(*client == self.client);
            *count > 0
        });
        while let Some((client, call)) = state.next() {
            if !call.is_closed() {
                let turn = state.grant(&self.state, client);
                drop(state);
                // If the call was cancelled just now, this drops the turn, which passes it on.
                let _ = call.send(turn);
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    fn poll<T>(future: std::pin::Pin<&mut impl Future<Output = T>>) -> Option<T> {
        match future.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(value) => Some(value),
            Poll::Pending => None,
        }
    }

    #[test]
    fn a_flooding_client_neither_blocks_nor_crowds_out_another() {
        let queue = FairQueue::new(2, 2);
        let first = poll(pin!(queue.enter("flood"))).unwrap().unwrap();
        let _second = poll(pin!(queue.enter("flood"))).unwrap().unwrap();
        let (mut third, mut fourth) = (pin!(queue.enter("flood")), pin!(queue.enter("flood")));
        let mut other = pin!(queue.enter("other"));
        assert!(poll(third.as_mut()).is_none() && poll(fourth.as_mut()).is_none() && poll(other.as_mut()).is_none());
        assert!(poll(fourth).unwrap().is_err_and(|error| error.is(Code::Busy)));
        drop(first);
        assert!(poll(third).is_none());
        assert!(poll(other).unwrap().is_ok());
    }
}
