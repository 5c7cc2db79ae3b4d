//! Drives headless Chromium through its DevTools protocol, over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::sandbox::Sandbox;

const FLAGS: &str = "--headless --remote-debugging-pipe --user-data-dir=profile --disable-gpu \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --disable-dev-shm-usage --window-size=1200,900";

/// A browser with one tab.
pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<Value>,
    /// These are the errors that the console has shown, and the dialogs that a script has opened.
    errors: Vec<Value>,
    _home: Sandbox,
}

impl Browser {
    /// Opens a page from `file://`, and waits for its heading.
    #[track_caller]
    pub fn open(page: &Path) -> Self {
        let home = Sandbox::empty();
        let as_root = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
        // Chromium reads commands from descriptor 3, and writes replies to descriptor 4.
        let script = format!("exec chromium {FLAGS} {as_root} 3<&0 4>&1 > log 2>&1");
        let mut command = home.command("sh");
        command.args(["-c", &script]).env("HOME", home.path(""));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, replies, last_id: 0, session: None, errors: Vec::new(), _home: home };

        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let request = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", request)["sessionId"].take());
        for domain in ["Runtime", "Log", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        browser.wait_for("document.querySelector('h1')");
        browser
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert!(bytes.pop().is_some(), "Chromium has ended");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == self.last_id {
                return reply["result"].take();
            }
            assert_ne!(reply["method"], "Page.javascriptDialogOpening");
            let is_error = reply["method"] == "Runtime.exceptionThrown"
                || reply["params"]["type"] == "error"
                || reply["params"]["entry"]["level"] == "error";
            if is_error {
                self.errors.push(reply);
            }
        }
    }

    /// Returns the value of a JavaScript expression, which is null if that fails.
    pub fn value_of(&mut self, expression: &str) -> Value {
        let request = json!({"expression": expression, "returnByValue": true});
        self.call("Runtime.evaluate", request)["result"]["value"].take()
    }

    /// Waits until a JavaScript expression is true.
    #[track_caller]
    pub fn wait_for(&mut self, expression: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.value_of(&format!("Boolean({expression})")) != true {
            let text = self.value_of("document.body.innerText");
            assert!(Instant::now() < deadline, "never {expression}: {text} {:?}", self.errors);
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, selector: &str, text: &str) {
        let element = format!("document.querySelector({})", json!(selector));
        self.wait_for(&format!("{element}.textContent.includes({})", json!(text)));
    }

    /// Clicks with the mouse, near the left end of the first element that a selector finds.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let element = format!("document.querySelector({})", json!(selector));
        self.wait_for(&element);
        self.value_of(&format!("{element}.scrollIntoView({{block: 'center'}})"));
        let frames = "new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))";
        self.call("Runtime.evaluate", json!({"expression": frames, "awaitPromise": true}));
        let area = self.value_of(&format!("{element}.getBoundingClientRect().toJSON()"));
        let number = |name: &str| area[name].as_f64().unwrap();
        let x = number("left") + f64::min(24.0, number("width") / 2.0);
        let y = number("top") + number("height") / 2.0;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses a key, such as `ArrowRight`.
    pub fn press(&mut self, key: &str) {
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key}));
    }

    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    #[track_caller]
    pub fn reload(&mut self) {
        self.value_of("window.isOld = true");
        self.call("Page.reload", json!({}));
        self.wait_for("!window.isOld && document.querySelector('h1')");
    }

    /// Loads every picture that the page has now. None may be broken, and the console may have had
    /// no error. A long grid can add tiles meanwhile, whose pictures wait until they are scrolled to.
    #[track_caller]
    pub fn assert_has_no_errors(&mut self) {
        self.value_of("window.pictures = [...document.images]");
        self.value_of("for (const picture of pictures) picture.loading = 'eager'");
        self.wait_for("pictures.every((picture) => picture.complete)");
        let broken = "pictures.filter((it) => !it.naturalWidth).map((it) => it.src)";
        assert_eq!(self.value_of(broken), json!([]));
        assert!(self.errors.is_empty(), "{:#?}", self.errors);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe is closed, and only then lets go of a mount's files.
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}
