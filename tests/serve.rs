//! `kosumi serve`: what it refuses, and its page in a real browser.

mod common;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use common::{Folder, assert_fails, in_repository, kosumi, peer};
use serde_json::{Value, json};

struct Server {
    child: Child,
    url: String,
    address: String,
}

impl Server {
    fn start(folder: &str, flags: &[&str]) -> Server {
        let mut command = kosumi(words!["serve", folder, "--port", "0", "--no-open"]);
        command.args(flags).env_remove("KOSUMI_TOKEN").stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let address = url.split('/').nth(2).unwrap().to_owned();
        Server { child, url, address }
    }

    /// Sends a request in HTTP/1.0, whose reply is never in chunks.
    fn send(&self, first_line: &str, headers: &str, body: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        let head = format!("{first_line} HTTP/1.0\r\n{headers}Content-Length: {length}\r\n\r\n");
        // A request that is too large is cut off.
        _ = stream.write_all(&[head.as_bytes(), body].concat());
        stream
    }

    fn status(&self, first_line: &str, headers: &str, body: &[u8]) -> u16 {
        let reply = BufReader::new(self.send(first_line, headers, body)).lines().next();
        reply.unwrap().unwrap().split(' ').nth(1).unwrap().parse().unwrap()
    }

    fn headers(&self) -> String {
        format!("Host: {}\r\nContent-Type: application/json\r\n", self.address)
    }

    fn post(&self, route: &str, body: &[u8]) -> TcpStream {
        self.send(&format!("POST /api/{route}"), &self.headers(), body)
    }

    /// The last reply to a `request`.
    fn ask(&self, route: &str, request: Value) -> Value {
        last_reply(self.post(route, request.to_string().as_bytes()))
    }

    fn root(&self, size: &str) -> Value {
        let setup = json!({"size": size, "rules": "chinese", "handicap": 0, "names": ["", ""]});
        self.ask("new", setup)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn last_reply(mut stream: TcpStream) -> Value {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    serde_json::from_str(reply.lines().last().unwrap()).unwrap()
}

#[test]
fn another_site_cannot_use_it() {
    let folder = Folder::new();
    let server = Server::start(&folder.path(""), &[]);
    assert!(server.url.starts_with("http://127.0.0.1:") && server.url.ends_with('/'));
    let own = server.headers();
    assert_eq!(server.status("GET /", &own, b""), 200);
    assert_eq!(server.status("POST /api/catalog", &own, b"{}"), 200);
    assert_eq!(server.status("GET /", "Host: example.test\r\n", b""), 403);
    for route in ["catalog", "open", "analyse"] {
        let headers = format!("{own}Origin: http://example.test\r\n");
        assert_eq!(server.status(&format!("POST /api/{route}"), &headers, b"{}"), 403);
        assert_eq!(server.status(&format!("GET /api/{route}"), &own, b""), 405);
    }
    let port = server.address.rsplit(':').next().unwrap();
    assert_fails(words!["serve", "--no-open", "--port", port], 1, &["cannot listen", "--port"]);
    assert_fails(words!["serve", folder.path("none")], 1, &["none"]);
}

#[test]
fn on_any_other_address_it_needs_its_token() {
    let folder = Folder::new();
    let server = Server::start(&folder.path(""), &["--host", "0.0.0.0"]);
    let (_, token) = server.url.split_once("?token=").unwrap();
    let own = server.headers();
    assert_eq!(server.status("GET /", &own, b""), 401);
    assert_eq!(server.status("POST /api/catalog", &own, b"{}"), 401);
    assert_eq!(server.status(&format!("GET /?token={token}"), &own, b""), 200);
    let bearer = format!("{own}Authorization: Bearer {token}\r\n");
    assert_eq!(server.status("POST /api/catalog", &bearer, b"{}"), 200);
}

#[test]
#[cfg(unix)]
fn the_page_can_name_only_what_is_under_the_folder_and_changes_nothing() {
    let folder = Folder::new();
    folder.run("served/inside", "--generations 2");
    folder.run("outside", "--generations 1");
    std::os::unix::fs::symlink(folder.path("outside"), folder.path("served/link")).unwrap();
    let listing = || {
        let mut find = Command::new("find");
        find.args([&folder.path(""), "-newer", &folder.path("outside/report.html"), "-type", "f"]);
        find.output().unwrap().stdout
    };
    let before = listing();
    let server = Server::start(&folder.path("served"), &[]);
    let entries = &server.ask("catalog", json!({}))["entries"];
    assert_eq!(entries.as_array().unwrap().len(), 1);
    assert_eq!(entries[0]["generations"], json!([0, 1, 2]));
    assert_eq!(server.ask("run", json!({"name": "inside"}))["state"]["generation"], 2);

    let reply = |name: &str, generation: Option<u32>| {
        let net = json!({"name": name, "generation": generation});
        let line = [server.root("5")];
        server.ask("reply", json!({"id": 1, "line": line, "net": net, "human": "W", "level": 6}))
    };
    assert_eq!(reply("inside", Some(1))["node"]["played"]["color"], "B");
    assert!(reply("inside", Some(3))["error"].to_string().contains("no net `3`"));
    let outside = folder.path("outside");
    for name in ["../outside", &outside, "link", "inside/../../outside", "random:1x16", "gtp:true"]
    {
        for refusal in [reply(name, None), server.ask("run", json!({"name": name}))] {
            assert!(refusal["error"].to_string().contains("is served has no"), "{name}: {refusal}");
        }
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_closed_connection_stops_its_search() {
    let folder = Folder::new();
    let server = Server::start(&folder.path(""), &["--threads", "1"]);
    let passes = std::iter::repeat_n(json!({"properties": [["B", ["tt"]]]}), 900);
    let line: Value = [server.root("19")].into_iter().chain(passes).collect();
    let study = json!({"line": line, "net": {}}).to_string();
    let searches = || server.ask("catalog", json!({}))["searches"].as_u64().unwrap();

    // The whole of this review would take minutes.
    let mut replies = BufReader::new(server.post("review", study.as_bytes())).lines();
    assert!(replies.any(|line| line.unwrap().contains("points_lost")));
    assert_eq!(searches(), 1);
    drop(replies);
    let began = Instant::now();
    while searches() > 0 {
        assert!(began.elapsed() < Duration::from_secs(20), "the search goes on");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn bad_requests_get_their_cause() {
    let folder = Folder::new();
    let server = Server::start(&folder.path(""), &[]);
    let root = server.root("9");
    let node = |name: &str, value: &str| json!({"properties": [[name, [value]]]});
    let looped = json!([{"properties": [], "children": [1]}, {"properties": [], "children": [0]}]);
    for (route, request, words) in [
        ("new", json!({"size": "40", "rules": "aga", "handicap": 0, "names": ["", ""]}), "2 to 19"),
        ("position", json!({"line": [root], "play": 82}), "off the board"),
        ("position", json!({"line": [root, node("B", "ee")], "play": 40}), "a stone on that point"),
        ("position", json!({"line": [root, node("B", "zz")]}), "zz"),
        ("position", json!({"line": [root, node("b]", "ee")]}), "capitals"),
        ("position", json!({"line": vec![node("B", ""); 2001]}), "2000 nodes"),
        ("position", json!({"line": 7}), "line"),
        ("sgf", json!({"nodes": looped}), "no tree"),
        ("hint", json!({"id": 1, "line": [root], "net": {}, "human": "B", "level": 11}), "1 to 10"),
    ] {
        let refusal = server.ask(route, request);
        assert!(refusal["error"].to_string().contains(words), "{route}: {refusal}");
    }
    assert!(last_reply(server.post("open", b"hello"))["error"].to_string().contains("the file"));
    assert_eq!(server.status("POST /api/open", &server.headers(), &vec![b' '; (8 << 20) + 1]), 413);
}

#[test]
fn records_open_in_every_format_and_are_written_back_whole() {
    let folder = Folder::new();
    let server = Server::start(&folder.path(""), &[]);
    for (file, games) in [
        ("formats/tygem-even.gib", 1),
        ("formats/wbaduk-even.ngf", 1),
        ("formats/three-games.zip", 3),
        ("sgf/variations.sgf", 1),
        ("sgf/escapes-in-text.sgf", 1),
        ("sgf/encoding-euc-kr.sgf", 1),
    ] {
        let path = in_repository("tests/cases").join(file);
        let bytes = std::fs::read(&path).unwrap();
        let opened = last_reply(server.post("open", &bytes));
        assert_eq!(opened["games"].as_array().unwrap().len(), games, "{file}");
        let written = server.ask("sgf", opened["games"][0].clone());
        let written = written["sgf"].as_str().unwrap();
        let record = kosumi_sgf::read(written.as_bytes()).unwrap().remove(0);
        assert_eq!(record, kosumi_sgf::load(&path).unwrap()[0], "{file}");
        if file.ends_with(".sgf") {
            assert_eq!(written, kosumi_sgf::parse(&bytes).unwrap()[0].to_string(), "{file}");
        }
    }
}

#[test]
#[ignore = "needs Chromium, and Playwright for Python"]
fn the_page_works_in_a_browser() {
    let done = Command::new(peer("bin/python"))
        .args(["-m", "pytest", "-p", "no:cacheprovider"])
        .arg(in_repository("tests/browser"))
        .env("KOSUMI", env!("CARGO_BIN_EXE_kosumi"))
        .env("CHROMIUM", peer("bin/chromium"))
        .output()
        .unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
}
