//! Pinching. `input` moves one finger only, so a real pinch needs the touchscreen's node or `monkey`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Input, sleep, stroke};
use crate::{Code, Command, Error, Result, android::Point, command};

const EV_SYN: u16 = 0;
const EV_KEY: u16 = 1;
const EV_ABS: u16 = 3;
const BTN_TOUCH: u16 = 0x14a;
const SLOT: u16 = 0x2f;
const POSITION_X: u16 = 0x35;
const POSITION_Y: u16 = 0x36;
const TRACKING_ID: u16 = 0x39;
const PRESSURE: u16 = 0x3a;

/// Two fingers mirrored about a centre. A growing radius zooms in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pinch {
    /// The point between the fingers.
    pub center: Point,
    /// Each finger's distance from the centre, at the start and at the end.
    pub radii: (u32, u32),
    /// The line that the fingers move on, in degrees from horizontal.
    pub angle: f64,
    /// How long it takes. `monkey` goes at its own pace.
    pub duration: Duration,
    /// The number of moves.
    pub steps: u32,
    /// How it is made.
    pub method: PinchMethod,
}

/// A way to pinch: by the touchscreen's node (usually needs root), by `monkey`, or by two swipes that an app may not
/// take for one gesture. `Auto` takes the first that works, and asks for root only if `monkey` fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum PinchMethod {
    #[default]
    Auto,
    Sendevent,
    Monkey,
    Swipe,
}

impl Pinch {
    /// An upright pinch of half a second.
    pub fn new(center: impl Into<Point>, from_radius: u32, to_radius: u32) -> Self {
        let (center, radii, duration) = (center.into(), (from_radius, to_radius), Duration::from_millis(500));
        Self { center, radii, angle: 90.0, duration, steps: 20, method: PinchMethod::Auto }
    }

    fn fingers(&self, step: u32) -> [Point; 2] {
        let (from, to) = (f64::from(self.radii.0), f64::from(self.radii.1));
        let radius = from + (to - from) * f64::from(step) / f64::from(self.steps);
        let (sin, cos) = self.angle.to_radians().sin_cos();
        let offset = |center: i32, distance: f64| (f64::from(center) + distance).round().max(0.0) as i32;
        [radius, -radius].map(|r| Point { x: offset(self.center.x, r * cos), y: offset(self.center.y, r * sin) })
    }
}

/// A touchscreen that speaks type B multi-touch.
#[derive(Debug, PartialEq)]
struct Touchscreen {
    node: String,
    x: (i32, i32),
    y: (i32, i32),
    pressure: Option<i32>,
}

#[derive(Default)]
struct KnownTouchscreen(tokio::sync::OnceCell<Option<Touchscreen>>);

impl Input<'_> {
    /// Pinches, and returns the method that was used.
    pub async fn pinch(&self, pinch: Pinch) -> Result<PinchMethod> {
        use PinchMethod::*;
        let pinch = Pinch { steps: pinch.steps.clamp(1, 100), ..pinch };
        let allows = |method| [Auto, method].contains(&pinch.method);
        if allows(Sendevent) && self.pinch_on_touchscreen(&pinch, false).await? {
            return Ok(Sendevent);
        }
        if allows(Monkey) && self.pinch_by_monkey(&pinch).await? {
            return Ok(Monkey);
        }
        // Last, since asking for root may put a prompt on the screen.
        if allows(Sendevent) {
            match self.pinch_on_touchscreen(&pinch, true).await {
                Ok(true) => return Ok(Sendevent),
                Err(error) if error.code() != Code::RootRequired => return Err(error),
                Err(error) if !allows(Swipe) => return Err(error.with_hint("use the method auto")),
                _ => {}
            }
        }
        if !allows(Swipe) {
            let cause = if allows(Monkey) { "`monkey` ran no gesture" } else { "no touchscreen can be written to" };
            return Err(Error::new(Code::Unsupported, cause).with_hint("use the method auto"));
        }
        let (from, to) = (pinch.fingers(0), pinch.fingers(pinch.steps));
        let [first, second] = [0, 1].map(|finger| stroke("swipe", from[finger], to[finger], pinch.duration));
        self.send(first.with("&", second).and(Command::script("wait $!")), pinch.duration).await.map(|()| Swipe)
    }

    async fn pinch_on_touchscreen(&self, pinch: &Pinch, as_root: bool) -> Result<bool> {
        let known = self.device.session().await?.state::<KnownTouchscreen>();
        let find = async || self.device.run(command!("getevent", "-p")).await.map(|it| Touchscreen::find(&it.text()));
        let Some(screen) = known.0.get_or_try_init(find).await? else { return Ok(false) };
        let actor = if as_root { self.device.as_root().await? } else { self.device.as_shell() };
        if actor.run(command!("test", "-w", screen.node)).await?.exit != 0 {
            return Ok(false);
        }
        let (window, properties) = tokio::try_join!(self.device.window_state(), self.device.boot_properties())?;
        let (Some(size), Some(rotation)) = (window.size, window.rotation) else { return Ok(false) };
        // Each event begins with a `timeval`, which the kernel fills in.
        let padding = if properties.get("ro.product.cpu.abi").is_some_and(|abi| abi.contains("64")) { 16 } else { 8 };
        let write = |events: Vec<(u16, u16, i32)>| {
            let encode = |(kind, code, value): (u16, u16, i32)| {
                [&[0; 16][..padding], &kind.to_le_bytes(), &code.to_le_bytes(), &value.to_le_bytes()].concat()
            };
            let bytes = events.into_iter().chain([(EV_SYN, 0, 0)]).flat_map(encode);
            let escaped: String = bytes.map(|byte| format!("\\0{byte:o}")).collect();
            command!("echo", "-ne", escaped).syntax(">").arg(&screen.node)
        };
        let frame = |step| write(screen.events(pinch.fingers(step), step == 0, size, rotation));
        let pause = sleep(pinch.duration / pinch.steps);
        let gesture = (1..=pinch.steps).fold(frame(0), |line, step| line.and(pause.clone()).and(frame(step)));
        let lift = [0, 1].into_iter().flat_map(|finger| [(EV_ABS, SLOT, finger), (EV_ABS, TRACKING_ID, -1)]);
        let lift = write(lift.chain([(EV_KEY, BTN_TOUCH, 0)]).collect());
        let line = actor.wrap(gesture.syntax("; status=$?").then(lift).syntax("; exit $status"))?;
        self.send(line, pinch.duration).await.map(|()| true)
    }

    async fn pinch_by_monkey(&self, pinch: &Pinch) -> Result<bool> {
        let ([a, b], [a_end, b_end]) = (pinch.fingers(0), pinch.fingers(pinch.steps));
        let path = [a, a_end, b, b_end].map(|point| format!("{},{}", point.x, point.y)).join(",");
        let script = format!("type= user\ncount= 1\nspeed= 1.0\nstart data >>\nPinchZoom({path},{})", pinch.steps);
        let file = crate::services::shell::temporary_file("monkey");
        // `monkey` turns the screen upright and unlocks its rotation as it ends.
        let settings = ["user_rotation", "accelerometer_rotation"];
        let read = |key| self.device.query(command!("settings", "get", "system", key));
        let values = tokio::try_join!(read(settings[0]), read(settings[1]))?;
        let kept = settings.iter().zip([values.0, values.1]).filter_map(|(key, value)| {
            Some(command!("settings", "put", "system", key, value.trim().parse::<u8>().ok()?))
        });
        let run = command!("echo", script).syntax(">").arg(&file).and(command!("monkey", "-f", file, 1));
        let output = self.run(kept.fold(run.then(command!("rm", "-f", file)), Command::then), pinch.duration).await?;
        let text = output.text();
        let injected = text.lines().find_map(|line| line.strip_prefix("Events injected: ")?.trim().parse::<u32>().ok());
        Ok(injected.is_some_and(|events| events > 0) && !text.contains("Injection Failed"))
    }
}

impl Touchscreen {
    /// Reads `getevent -p`.
    fn find(listing: &str) -> Option<Self> {
        listing.split("add device ").filter(|device| device.contains("INPUT_PROP_DIRECT")).find_map(|device| {
            let range = |axis: u16| {
                let (_, details) = device.split_once(&format!(" {axis:04x}  : value"))?;
                let number = |key: &str| details.split_once(key)?.1.split(',').next()?.trim().parse::<i32>().ok();
                number("min ").zip(number("max "))
            };
            range(SLOT)?;
            let node = device.split_whitespace().nth(1).filter(|node| node.starts_with("/dev/input/"))?.into();
            Some(Self {
                node,
                x: range(POSITION_X)?,
                y: range(POSITION_Y)?,
                pressure: range(PRESSURE).map(|it| it.1 / 2),
            })
        })
    }

    fn events(&self, fingers: [Point; 2], first: bool, size: (u32, u32), rotation: u8) -> Vec<(u16, u16, i32)> {
        let mut events = Vec::new();
        for (slot, finger) in (0..).zip(fingers) {
            let (x, y) = self.to_panel(finger, size, rotation);
            events.push((EV_ABS, SLOT, slot));
            events.extend(first.then_some((EV_ABS, TRACKING_ID, 1000 + slot)));
            events.extend(self.pressure.filter(|_| first).map(|pressure| (EV_ABS, PRESSURE, pressure.max(1))));
            events.extend([(EV_ABS, POSITION_X, x), (EV_ABS, POSITION_Y, y)]);
        }
        events.extend(first.then_some((EV_KEY, BTN_TOUCH, 1)));
        events
    }

    /// The panel has its own units, and does not rotate.
    fn to_panel(&self, point: Point, (width, height): (u32, u32), rotation: u8) -> (i32, i32) {
        let (x, y) = (f64::from(point.x) / f64::from(width), f64::from(point.y) / f64::from(height));
        let (x, y) = [(x, y), (1.0 - y, x), (1.0 - x, 1.0 - y), (y, 1.0 - x)][usize::from(rotation % 4)];
        let scale = |share: f64, (min, max): (i32, i32)| {
            (f64::from(min) + share.clamp(0.0, 1.0) * (f64::from(max) - f64::from(min))).round() as i32
        };
        (scale(x, self.x), scale(y, self.y))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "add device 1: /dev/input/event0
  name:     \"keys\"
add device 2: /dev/input/event3
  events:
    ABS (0003): 002f  : value 0, min 0, max 9, fuzz 0, flat 0, resolution 0
                0035  : value 0, min 0, max 1000, fuzz 0, flat 0, resolution 0
                0036  : value 0, min 0, max 4000, fuzz 0, flat 0, resolution 0
  input props:
    INPUT_PROP_DIRECT";

    #[test]
    fn points_are_turned_and_scaled_to_the_panel() {
        let screen = Touchscreen::find(LISTING).unwrap();
        assert_eq!(screen.node, "/dev/input/event3");
        assert_eq!(screen.to_panel((50, 50).into(), (100, 200), 0), (500, 1000));
        // Turned a quarter, the picture's top left corner lies at the panel's top right.
        assert_eq!(screen.to_panel((0, 0).into(), (200, 100), 1), (1000, 0));
        assert_eq!(Touchscreen::find(&LISTING.replace("DIRECT", "POINTER")), None);
    }

    #[test]
    fn fingers_are_mirrored_about_the_centre() {
        let pinch = Pinch::new((500, 500), 100, 300);
        assert_eq!(pinch.fingers(10), [(500, 700).into(), (500, 300).into()]);
    }
}
