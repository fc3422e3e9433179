//! The numbers that stand for hosts and calls. Unlike a pointer, one is safe to use while another thread ends it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use chattree_server::http::Request;
use http_body_util::Full;
use parking_lot::Mutex;

use crate::answer::Answer;
use crate::background::Background;
use crate::call::{Call, Reader};
use crate::embedded::Embedded;
use crate::{CallId, HostId};

static HANDLES: Mutex<Handles> =
    Mutex::new(Handles { last: 0, hosts: BTreeMap::new(), calls: BTreeMap::new() });

struct Handles {
    last: u64,
    hosts: BTreeMap<HostId, Embedded>,
    calls: BTreeMap<CallId, (HostId, Arc<Call>)>,
}

impl Handles {
    fn next(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    fn add_call(&mut self, host: HostId, call: Arc<Call>) -> CallId {
        let id = self.next();
        self.calls.insert(id, (host, call));
        id
    }
}

pub(crate) fn add_host(host: Embedded) -> HostId {
    let mut handles = HANDLES.lock();
    let id = handles.next();
    handles.hosts.insert(id, host);
    id
}

/// None if the host is closed, or belongs to the process that this one was forked from.
pub(crate) fn background(id: HostId) -> Option<Arc<Background>> {
    let handles = HANDLES.lock();
    let host = handles.hosts.get(&id).filter(|host| host.require_this_process().is_ok())?;
    Some(host.background.clone())
}

/// Ends its calls too.
pub(crate) fn remove_host(id: HostId) -> Option<Embedded> {
    let mut handles = HANDLES.lock();
    let calls: Vec<_> = handles.calls.extract_if(.., |_, (host, _)| *host == id).collect();
    let host = handles.hosts.remove(&id);
    drop(handles);
    // Newest first, so that no call outlives the stream of its providers and reaches the home's own.
    calls.iter().rev().for_each(|(_, (_, call))| call.end());
    host
}

pub(crate) fn send(host: HostId, request: Request<Full<Bytes>>) -> Result<CallId, Answer> {
    // Held throughout, so that closing the host cannot miss the call.
    let mut handles = HANDLES.lock();
    let call = handles.hosts.get(&host).ok_or_else(Answer::closed)?.send(request)?;
    Ok(handles.add_call(host, call))
}

/// A call whose only answer is `refusal`.
pub(crate) fn add_refused(host: HostId, refusal: Answer) -> CallId {
    let mut handles = HANDLES.lock();
    let call = Call::new(handles.hosts.get(&host).and_then(Embedded::callbacks));
    call.offer(refusal);
    handles.add_call(host, Arc::new(call))
}

fn find(id: CallId) -> Option<Arc<Call>> {
    HANDLES.lock().calls.get(&id).map(|(_, call)| call.clone())
}

/// None if the time is up first.
pub(crate) fn wait(id: CallId, timeout: Option<Duration>) -> Option<Answer> {
    let Some(call) = find(id) else { return Some(Answer::cancelled()) };
    call.wait(timeout).inspect(|answer| forget_after(id, answer))
}

pub(crate) fn on_answer(id: CallId, reader: Reader) {
    let Some(call) = find(id) else { return reader(Answer::cancelled()) };
    call.on_answer(Box::new(move |answer| {
        forget_after(id, &answer);
        reader(answer);
    }));
}

fn forget_after(id: CallId, answer: &Answer) {
    if !answer.more {
        cancel(id);
    }
}

pub(crate) fn cancel(id: CallId) {
    let removed = HANDLES.lock().calls.remove(&id);
    removed.inspect(|(_, call)| call.end());
}
