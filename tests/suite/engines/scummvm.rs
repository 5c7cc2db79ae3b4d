//! Runs ScummVM on a display of its own, clicks in it, and reads its screen and its sound.
//!
//! With `RELICFS_SCREENSHOTS=DIR`, each screen that a test has waited for is saved in that folder.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::support::Sandbox;
use crate::support::painting::{Picture, Sound};
use crate::support::processes::send;

const SCREEN: (usize, usize) = (1024, 768);
/// The engine does not exit on an error, but opens a console. So every wait has a limit.
const PATIENCE: Duration = Duration::from_secs(30);

const SETTINGS: &str = "[scummvm]
gfx_mode=surfacesdl
scaler=normal
scale_factor=1
aspect_ratio=false
filtering=false
fullscreen=false
vsync=false
output_rate=22050
music_driver=null
sfx_volume=256
music_volume=256
speech_volume=256
autosave_period=0
savepath=.
";

/// What differs between the games.
pub struct GameSettings {
    id: &'static str,
    /// The value that turns transitions off.
    transition_mode: &'static str,
    window_width: usize,
    /// The log has this once the first card is loaded.
    first_card: &'static str,
}

pub const RIVEN: GameSettings = GameSettings {
    id: "riven",
    transition_mode: "5000",
    window_width: 608,
    first_card: "Changing to card 1",
};

pub const MYST: GameSettings = GameSettings {
    id: "myst",
    transition_mode: "false",
    window_width: 544,
    first_card: "changeToCard(1)",
};

/// A process that is ended with this signal when it is dropped.
struct Process(Child, Signal);

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            send(self.1, self.0.id().into());
            self.0.wait().unwrap();
        }
    }
}

/// A running game. The fields are dropped in their order, so the display outlasts the engine.
pub struct Engine {
    engine: Process,
    _display: Process,
    /// This holds the engine's settings, its log, its screen and its sound.
    home: Sandbox,
    /// Where the window's top left corner is on the screen.
    origin: (usize, usize),
}

impl Engine {
    /// Starts the game in a folder, and waits for its window.
    #[track_caller]
    pub fn start(game: &GameSettings, folder: &Path) -> Self {
        Self::try_start(game, folder).unwrap()
    }

    /// Does the same. If the engine stops before it has a window, it returns the log.
    pub fn try_start(game: &GameSettings, folder: &Path) -> Result<Self, String> {
        let mut home = Sandbox::empty();
        let display = start_display(&mut home);
        let GameSettings { id, transition_mode, .. } = game;
        let target = format!(
            "[test]\nengineid=mohawk\ngameid={id}\ntransition_mode={transition_mode}\npath={}\n",
            folder.display()
        );
        home.write_directly("test.ini", format!("{SETTINGS}{target}"));

        let mut command = home.command("stdbuf");
        command.args(["-oL", "scummvm", "-c", "test.ini", "-d2", "test"]);
        for name in
            ["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"]
        {
            command.env(name, home.path(""));
        }
        command.envs([
            ("SDL_VIDEODRIVER", "x11"),
            ("SDL_RENDER_DRIVER", "software"),
            ("SDL_FRAMEBUFFER_ACCELERATION", "0"),
            ("SDL_AUDIODRIVER", "disk"),
            ("SDL_DISKAUDIOFILE", "sound"),
            // Without these it starts a message bus and a speech server, which outlive it.
            ("DBUS_SESSION_BUS_ADDRESS", "disabled:"),
            ("DBUS_SYSTEM_BUS_ADDRESS", "disabled:"),
            ("SPEECHD_CMD", "/bin/false"),
        ]);
        let log = File::create(home.path("log")).unwrap();
        command.stderr(log.try_clone().unwrap()).stdout(log);
        let process = Process(command.spawn().unwrap(), Signal::KILL);

        let mut engine = Self { engine: process, _display: display, home, origin: (0, 0) };
        engine
            .try_wait("it has entered a card", |engine| engine.log().contains(game.first_card))?;
        engine.try_wait("it has a window", |engine| engine.find_window(game.window_width))?;
        Ok(engine)
    }

    /// Notes where the window is, and returns whether it has the game's width yet.
    fn find_window(&mut self, width: usize) -> bool {
        let search = "xdotool search --onlyvisible --class scummvm getwindowgeometry --shell";
        let lines = self.home.start(search).wait().lines();
        let value =
            |name: &str| lines.iter().find_map(|line| line.strip_prefix(name)?.parse().ok());
        self.origin = (value("X=").unwrap_or(0), value("Y=").unwrap_or(0));
        value("WIDTH=") == Some(width)
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path("log")).unwrap()).into_owned()
    }

    /// Returns whether it has crashed, or has opened its console for an error.
    fn has_stopped(&mut self) -> bool {
        self.engine.0.try_wait().unwrap().is_some() || self.log().contains("Debugger started")
    }

    /// Waits for a condition. If the engine stops first, or takes too long, it returns the log.
    pub fn try_wait(
        &mut self,
        what: &str,
        mut is_done: impl FnMut(&mut Self) -> bool,
    ) -> Result<(), String> {
        let deadline = Instant::now() + PATIENCE;
        while !is_done(self) {
            if self.has_stopped() {
                return Err(format!("it stopped before {what}:\n{}", self.log()));
            }
            if Instant::now() > deadline {
                return Err(format!("gave up waiting until {what}:\n{}", self.log()));
            }
            std::thread::sleep(Duration::from_millis(30));
        }
        Ok(())
    }

    pub fn click(&self, (x, y): (usize, usize)) {
        let x = self.origin.0 + x;
        let y = self.origin.1 + y;
        self.home
            .sh(&format!("xdotool mousemove {x} {y} sleep 0.1 mousedown 1 sleep 0.1 mouseup 1"));
    }

    /// Returns a part of the window.
    pub fn screenshot(&self, left: usize, top: usize, size: (usize, usize)) -> Picture {
        let file = fs::read(self.home.path("Xvfb_screen0")).unwrap();
        let (width, height) = SCREEN;
        let stored = file[file.len() - 4 * width * height..].as_chunks().0;
        let pixels = stored.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect();
        Picture { width, height, pixels }.part(self.origin.0 + left, self.origin.1 + top, size)
    }

    /// Waits until the window shows a picture exactly, as far as its 16 bits a pixel can.
    #[track_caller]
    pub fn assert_shows(&mut self, expected: &Picture) {
        self.assert_shows_roughly(expected, 0, 0, 0.0);
    }

    /// Waits until a part of the window is within a mean distance of a picture.
    #[track_caller]
    pub fn assert_shows_roughly(
        &mut self,
        expected: &Picture,
        left: usize,
        top: usize,
        distance: f64,
    ) {
        let size = (expected.width, expected.height);
        let expected = in_16_bits(expected);
        let found =
            |engine: &Self| in_16_bits(&engine.screenshot(left, top, size)).distance_to(&expected);
        let result = self.try_wait("it shows the picture", |engine| found(engine) <= distance);
        self.save_screenshot();
        if let Err(log) = result {
            panic!("the screen is {} from the picture; {log}", found(self));
        }
    }

    fn save_screenshot(&self) {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let Some(folder) = std::env::var_os("RELICFS_SCREENSHOTS") else { return };
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let name = format!("{test}-{}.png", COUNT.fetch_add(1, Ordering::Relaxed));
        let picture = self.screenshot(0, 0, (608, 392));
        fs::write(Path::new(&folder).join(name), picture.png()).unwrap();
    }

    /// Returns the left channel of all that it has played so far.
    pub fn played(&self) -> Vec<i16> {
        let file = fs::read(self.home.path("sound")).unwrap();
        file.as_chunks()
            .0
            .iter()
            .map(|&[low, high, _, _]| i16::from_le_bytes([low, high]))
            .collect()
    }

    /// Waits until it has played a sound.
    #[track_caller]
    pub fn assert_plays(&mut self, sound: &Sound) {
        let has_played = |engine: &mut Self| {
            let played = engine.played();
            // The engine's mixer rounds a sample that is not at full volume.
            let is_alike =
                |heard: &[i16]| heard.iter().zip(&sound.0).all(|(a, b)| a.abs_diff(*b) <= 64);
            played.windows(sound.0.len()).any(is_alike)
        };
        self.try_wait("it has played the sound", has_played).unwrap();
    }

    /// Clicks, and returns so many samples from the first that is not silent.
    #[track_caller]
    pub fn sound_after_click(&mut self, point: (usize, usize), samples: usize) -> Sound {
        let before = self.played().len();
        self.click(point);
        let heard = |engine: &Self| -> Vec<i16> {
            let new = engine.played().into_iter().skip(before);
            new.skip_while(|&sample| sample == 0).take(samples).collect()
        };
        self.try_wait("it has played the sound", |engine| heard(engine).len() == samples).unwrap();
        Sound(heard(self))
    }
}

/// Starts a display that keeps its screen in a file, and makes it that of the sandbox's programs.
fn start_display(home: &mut Sandbox) -> Process {
    let mut command = home.command("Xvfb");
    command.args(["-screen", "0", &format!("{}x{}x24", SCREEN.0, SCREEN.1), "-fbdir", "."]);
    command.args(["-nolisten", "tcp", "-nocursor", "-noreset", "-displayfd", "1"]);
    // Xvfb removes its socket only if it is asked to end.
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut display = Process(child, Signal::TERM);
    let mut number = String::new();
    BufReader::new(display.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
    home.set_variable("DISPLAY", &format!(":{}", number.trim()));
    display
}

fn in_16_bits(picture: &Picture) -> Picture {
    let pixels =
        picture.pixels.iter().map(|[red, green, blue]| [red & 0xf8, green & 0xfc, blue & 0xf8]);
    Picture { pixels: pixels.collect(), ..*picture }
}
