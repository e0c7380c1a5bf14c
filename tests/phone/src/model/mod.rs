//! Android's state.

mod draw;
mod input;
mod log;
mod packages;
mod view;
mod xml;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::screens;
pub use draw::Picture;
pub use input::Tap;
pub(crate) use input::key_code;
pub use log::{Buffer, Crash, Value};
pub(crate) use log::{EVENT_TAGS, Record, SYSTEM_SERVER, format_time};
pub(crate) use packages::LAUNCHER_CATEGORY;
pub use packages::{ActivityInfo, Outcome, Package, Session, TestCase};
pub use view::{Rect, View};

const TRANSITION_FRAMES: u32 = 3;
pub(crate) const STATUS_BAR: i32 = 63;
pub(crate) const NAVIGATION_BAR: i32 = 63;

/// Lays out a window's views from the state. It is called for every frame, dump and touch.
pub type Screen = Arc<dyn Fn(&Model) -> View + Send + Sync>;

/// An activity, or a dialog over one.
#[derive(Clone)]
pub struct Window {
    pub package: String,
    /// The activity's full class name.
    pub class: String,
    pub screen: Screen,
    /// The window's title, if it is not the activity's name.
    pub title: Option<String>,
    /// Whether the window behind shows through.
    pub dialog: bool,
    /// What a dump gives instead of the views.
    pub xml: Option<String>,
}

impl Window {
    /// A class that starts with a dot is relative to the package.
    pub fn new(package: &str, class: &str, screen: impl Fn(&Model) -> View + Send + Sync + 'static) -> Self {
        let class = packages::full_class(package, class);
        Self { package: package.into(), class, screen: Arc::new(screen), title: None, dialog: false, xml: None }
    }

    /// `package/.Class`.
    pub fn component(&self) -> String {
        packages::component(&self.package, &self.class)
    }
}

#[derive(Debug, Clone)]
pub struct Notification {
    pub package: String,
    pub title: String,
    pub text: String,
}

/// Everything that Android's commands read and change. Tests may set any public field.
pub struct Model {
    pub api: u32,
    pub tv: bool,
    pub foldable: bool,
    pub properties: BTreeMap<String, String>,
    /// By `namespace/key`, such as `secure/default_input_method`.
    pub settings: BTreeMap<String, String>,
    pub packages: BTreeMap<String, Package>,
    pub notifications: Vec<Notification>,
    /// What any installed runner runs.
    pub tests: Vec<TestCase>,
    pub battery_level: u32,
    /// Seconds by which the device's clock is ahead of the host's.
    pub clock_offset: i64,

    /// In the natural orientation.
    pub physical_size: (i32, i32),
    pub size_override: Option<(i32, i32)>,
    pub density_override: Option<u32>,
    /// Quarter turns, 0 to 3.
    pub rotation: u32,
    pub awake: bool,
    /// Whether the keyguard is showing.
    pub locked: bool,
    /// Whether the front window has FLAG_SECURE.
    pub secure: bool,
    /// What `screencap` shows instead of the drawn screen.
    pub picture: Option<Picture>,
    /// How long a dump waits for quiet before it reads the tree. A real one takes a second at least.
    pub dump_time: Duration,
    /// A transition lasts this long, or three captures, or until a dump has waited for it.
    pub transition_time: Duration,

    /// From the launcher to the window in front.
    pub windows: Vec<Window>,
    /// The key of the view that has focus.
    pub focus: Option<String>,
    pub keyboard_shown: bool,
    /// The text of each field, by its key.
    pub fields: BTreeMap<String, String>,
    /// What else screens keep: scroll positions and switches.
    pub numbers: BTreeMap<String, i32>,
    /// Every tap and long press, with what it landed on.
    pub taps: Vec<Tap>,
    /// Every key code pressed.
    pub keys: Vec<u32>,
    /// The `PinchZoom` line of every `monkey` script.
    pub pinches: Vec<String>,

    pub(crate) log: Vec<Record>,
    /// Records before this index have been cleared.
    pub(crate) log_start: usize,
    /// Time, tag and body.
    pub(crate) dropbox: Vec<(Duration, String, String)>,
    /// Install sessions that are neither committed nor abandoned.
    pub install_sessions: BTreeMap<u32, Session>,
    pub(crate) dumping: bool,
    all_selected: bool,
    transition: Option<(Instant, u32)>,
    frames_drawn: u32,
    next_id: u32,
}

impl Model {
    pub(crate) fn new(api: u32, tv: bool) -> Self {
        let pairs = |pairs: &[(&str, &str)]| pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let releases = ["5.1", "6.0", "7.0", "7.1", "8.0", "8.1", "9", "10", "11", "12", "12", "13", "14", "15", "16"];
        let release = releases.get(api.wrapping_sub(22) as usize).expect("the API level is from 22 to 36");
        let (name, model) = if tv { ("simtv", "Simulated TV") } else { ("simphone", "Simulated Phone") };
        let mut model = Self {
            api,
            tv,
            foldable: false,
            properties: pairs(&[
                ("persist.sys.timezone", "UTC"),
                ("ro.build.characteristics", if tv { "tv" } else { "default" }),
                ("ro.build.fingerprint", &format!("adbwire/{name}/{name}:{release}/SIM1/1:user/release-keys")),
                ("ro.build.id", "SIM1"),
                ("ro.build.type", "user"),
                ("ro.build.version.release", release),
                ("ro.build.version.sdk", &api.to_string()),
                ("ro.debuggable", "0"),
                ("ro.product.brand", "adbwire"),
                ("ro.product.cpu.abi", "arm64-v8a"),
                ("ro.product.cpu.abilist", "arm64-v8a,armeabi-v7a"),
                ("ro.product.device", name),
                ("ro.product.manufacturer", "adbwire"),
                ("ro.product.model", model),
                ("ro.product.name", name),
                ("ro.serialno", &format!("SIM{:08X}", u32::from_le_bytes(crate::device::random()))),
                ("sys.boot_completed", "1"),
            ]),
            settings: pairs(&[
                ("global/airplane_mode_on", "0"),
                ("global/wifi_on", "1"),
                ("secure/default_input_method", screens::STOCK_KEYBOARD),
                ("secure/enabled_input_methods", screens::STOCK_KEYBOARD),
                ("system/accelerometer_rotation", "1"),
                ("system/user_rotation", "0"),
            ]),
            packages: BTreeMap::new(),
            notifications: Vec::new(),
            tests: Vec::new(),
            battery_level: 87,
            clock_offset: 0,
            physical_size: if tv { (1920, 1080) } else { (1080, 2400) },
            size_override: None,
            density_override: None,
            rotation: 0,
            awake: true,
            locked: false,
            secure: false,
            picture: None,
            dump_time: Duration::from_millis(200),
            transition_time: Duration::from_millis(150),
            windows: Vec::new(),
            focus: None,
            keyboard_shown: false,
            fields: BTreeMap::new(),
            numbers: BTreeMap::new(),
            taps: Vec::new(),
            keys: Vec::new(),
            pinches: Vec::new(),
            log: Vec::new(),
            log_start: 0,
            dropbox: Vec::new(),
            install_sessions: BTreeMap::new(),
            dumping: false,
            all_selected: false,
            transition: None,
            frames_drawn: 0,
            next_id: 4000,
        };
        screens::preinstall(&mut model);
        model.reboot();
        model
    }

    pub(crate) fn reboot(&mut self) {
        self.packages.values_mut().for_each(|package| package.pid = None);
        self.windows.clear();
        self.log_start = self.log.len();
        self.log_text(Buffer::System, SYSTEM_SERVER, 'I', "SystemServer", "Entered the Android system server!");
        self.launch(screens::LAUNCHER);
        self.settle();
    }

    /// A new process or session id.
    pub(crate) fn new_id(&mut self) -> u32 {
        self.next_id += 17;
        self.next_id
    }

    pub fn property(&self, name: &str) -> &str {
        self.properties.get(name).map_or("", String::as_str)
    }

    pub fn set_property(&mut self, name: &str, value: &str) {
        self.properties.insert(name.into(), value.into());
    }

    /// A setting by `namespace/key`, or the empty string.
    pub fn setting(&self, name: &str) -> &str {
        self.settings.get(name).map_or("", String::as_str)
    }

    /// The text of the field with this key.
    pub fn field(&self, key: &str) -> &str {
        self.fields.get(key).map_or("", String::as_str)
    }

    pub fn number(&self, key: &str) -> i32 {
        self.numbers.get(key).copied().unwrap_or(0)
    }

    /// The device's clock, as time since 1970.
    pub fn now(&self) -> Duration {
        let host = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Duration::new(host.as_secs().saturating_add_signed(self.clock_offset), host.subsec_nanos())
    }

    /// The logical size in the current rotation, which taps and bounds use.
    pub fn size(&self) -> (i32, i32) {
        let (width, height) = self.size_override.unwrap_or(self.physical_size);
        if self.rotation % 2 == 1 { (height, width) } else { (width, height) }
    }

    pub fn bounds(&self) -> Rect {
        let (width, height) = self.size();
        Rect::new(0, 0, width, height)
    }

    /// Where the keyboard is, if it is up.
    pub fn keyboard(&self) -> Option<Rect> {
        let (width, height) = self.size();
        self.keyboard_shown.then(|| Rect::new(0, height * 5 / 8, width, height))
    }

    pub(crate) fn density(&self) -> u32 {
        if self.tv { 320 } else { 420 }
    }

    /// The window in front.
    pub fn front(&self) -> &Window {
        self.windows.last().expect("the launcher is always there")
    }

    /// The views of the window in front.
    pub fn tree(&self) -> View {
        self.tree_of(self.front())
    }

    pub(crate) fn tree_of(&self, window: &Window) -> View {
        let mut root = (window.screen)(self);
        root.bind(self);
        root
    }

    /// Brings a window to the front, with a transition.
    pub fn open(&mut self, window: Window) {
        self.windows.push(window);
        self.front_changed();
    }

    /// Closes the window in front, unless it is the launcher.
    pub fn close(&mut self) {
        if self.windows.len() > 1 {
            self.windows.pop();
            self.front_changed();
        }
    }

    pub fn go_home(&mut self) {
        if self.windows.len() > 1 {
            self.windows.truncate(1);
            self.front_changed();
        }
    }

    /// Shows a `uiautomator dump` as the front window: dumps give it back as it is, and it is drawn and takes taps.
    pub fn show_xml(&mut self, xml: &str) {
        let (package, root) = xml::parse(xml);
        self.open(Window { xml: Some(xml.into()), ..Window::new(&package, ".MainActivity", move |_| root.clone()) });
        self.settle();
    }

    fn front_changed(&mut self) {
        self.keyboard_shown = false;
        let first = self.tree().all().into_iter().find(|view| view.focusable).map(|view| view.key.clone());
        self.focus = first.filter(|_| self.tv);
        self.start_transition();
        self.log_resumed();
    }

    /// Makes the next few frames differ from each other.
    pub fn start_transition(&mut self) {
        self.transition = Some((Instant::now(), TRANSITION_FRAMES));
    }

    /// Ends the transition, if there is one.
    pub fn settle(&mut self) {
        self.transition = None;
    }
}
