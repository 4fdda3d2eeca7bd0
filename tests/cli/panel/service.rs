//! A loopback stand-in for a model service. It keeps every request that it receives.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn ok(body: Value) -> Self {
        Self::new(200, body)
    }

    /// A chat completion with this content.
    pub fn chat(content: impl ToString) -> Self {
        Self::ok(json!({
            "choices": [{"message": {"content": content.to_string()}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 9, "completion_tokens": 5},
        }))
    }

    /// Jev's answer.
    pub fn probability(yes: f64) -> Self {
        Self::ok(json!({
            "model": "jev-1.13.0",
            "answers": {"q0": {"type": "noul", "noul": yes}},
            "usage": {"input_tokens": 120, "output_tokens": 12},
        }))
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

pub fn verdict(passes: bool) -> Value {
    if passes {
        json!({"verdict": "pass", "blocking": []})
    } else {
        json!({"verdict": "revise", "blocking": [{"file": "a.py", "line": 1, "what": "wrong value"}]})
    }
}

pub struct Service {
    pub url: String,
    server: Arc<Server>,
    received: Arc<Mutex<Vec<Request>>>,
}

impl Service {
    pub fn new(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let service = Self { url, server: server.clone(), received: Arc::default() };
        let (received, answer) = (service.received.clone(), Arc::new(answer));
        thread::spawn(move || {
            for incoming in server.incoming_requests() {
                let (received, answer) = (received.clone(), answer.clone());
                thread::spawn(move || serve(incoming, &received, &*answer));
            }
        });
        service
    }

    /// Gives these replies in turn, and the last one ever after.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = Mutex::new(replies.into());
        Self::new(move |_| match &mut *replies.lock().unwrap() {
            replies if replies.len() > 1 => replies.remove(0),
            replies => replies[0].clone(),
        })
    }

    pub fn received(&self) -> Vec<Request> {
        self.received.lock().unwrap().clone()
    }

    /// An `[[experts]]` entry that points here.
    pub fn expert(&self, name: &str, provider: &str, more: &str) -> String {
        format!(
            "[[experts]]\nname = '{name}'\nprovider = '{provider}'\nbase_url = '{}'\nmodel = 'm'\n{more}\n",
            self.url
        )
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(
    mut incoming: tiny_http::Request,
    received: &Mutex<Vec<Request>>,
    answer: &dyn Fn(&Request) -> Reply,
) {
    let body = std::io::read_to_string(incoming.as_reader()).unwrap();
    let pair = |it: &Header| (it.field.to_string().to_lowercase(), it.value.to_string());
    let headers = incoming.headers().iter().map(pair).collect();
    let request = Request { path: incoming.url().to_owned(), headers, body };
    received.lock().unwrap().push(request.clone());
    let reply = answer(&request);
    let mut response = Response::from_string(reply.body.to_string()).with_status_code(reply.status);
    for (name, value) in reply.headers {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    // A client that timed out has left.
    let _ = incoming.respond(response);
}
