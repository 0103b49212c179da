//! A small MCP host: JSON lines to and from any server on standard input and output.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::processes::Process;
use crate::waiting::PATIENCE;

/// A running server. Dropping it kills the server.
pub struct Mcp {
    server: Child,
    /// Socket pairs, as Node's hosts use, and not pipes: a read from a socket can have a time limit.
    input: UnixStream,
    output: BufReader<UnixStream>,
    last_id: u64,
    /// Messages that came while another was awaited: notifications, requests and other replies.
    pub inbox: Vec<Value>,
}

impl Mcp {
    /// Starts a server and shakes hands with it.
    pub fn connect(server: &mut Command) -> Self {
        let mut host = Self::spawn(server);
        let client = json!({"name": "plkb-tests", "version": "0"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let reply = host.request("initialize", hello);
        assert!(reply["result"].is_object(), "initialize: {reply}");
        host.notify("notifications/initialized", json!({}));
        host
    }

    /// Starts a server and says nothing to it.
    pub fn spawn(command: &mut Command) -> Self {
        let [(input, stdin), (output, stdout)] = [(); 2].map(|()| UnixStream::pair().expect("a socket pair"));
        output.set_read_timeout(Some(5 * PATIENCE)).expect("a timeout");
        let server = command.stdin(OwnedFd::from(stdin)).stdout(OwnedFd::from(stdout)).spawn().expect("an MCP server");
        // The command holds the server's ends, which would hide its exit from us.
        command.stdin(Stdio::null()).stdout(Stdio::null());
        Self { server, input, output: BufReader::new(output), last_id: 0, inbox: Vec::new() }
    }

    pub fn process(&self) -> Process {
        Process(self.server.id())
    }

    /// The JSON of a tool call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        match self.try_call(tool, arguments) {
            Ok(reply) => reply,
            Err(error) => panic!("{tool} failed: {error}"),
        }
    }

    /// The JSON of a tool call: `Err` if the result is marked as an error.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let id = self.begin_call(tool, arguments);
        self.finish_call(id)
    }

    /// Sends a tool call without waiting, and gives its id.
    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Waits for the outcome of [`Self::begin_call`]. Text that is not JSON comes as a string.
    pub fn finish_call(&mut self, id: u64) -> Result<Value, Value> {
        let mut reply = self.response_to(id);
        let Some(text) = reply["result"]["content"][0]["text"].as_str() else {
            return Err(reply["error"].take());
        };
        let content = serde_json::from_str(text).unwrap_or_else(|_| text.into());
        if reply["result"]["isError"] == true { Err(content) } else { Ok(content) }
    }

    pub fn cancel_call(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// The tools that the server offers.
    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().expect("a list of tools").clone()
    }

    /// The whole JSON-RPC response to any method.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response_to(id)
    }

    /// Sends a request without waiting, and gives its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// The first message that is wanted, from the inbox or yet to come.
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(place) = self.inbox.iter().position(&wanted) {
            return self.inbox.remove(place);
        }
        loop {
            let mut line = String::new();
            let length = self.output.read_line(&mut line).expect("the MCP server answers in time");
            assert!(length > 0, "the MCP server ended");
            let message = serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line}"));
            if wanted(&message) {
                return message;
            }
            self.inbox.push(message);
        }
    }

    fn response_to(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message.get("method").is_none())
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    fn send(&mut self, message: &Value) {
        self.input.write_all(format!("{message}\n").as_bytes()).expect("the MCP server reads its input");
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
