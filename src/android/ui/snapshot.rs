//! What is on the screen at one moment.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{
    Node, Ref, Role,
    outline::outline,
    refs::{Identity, Refs, identify},
    tree::Tree,
};
use crate::android::{Bounds, Point, WindowState};

/// The UI tree of the active window. It prints as one short line for everything that can be read or acted on.
#[derive(Debug)]
pub struct Snapshot {
    tree: Tree,
    window: WindowState,
    identities: Vec<(usize, Identity)>,
}

impl Snapshot {
    pub(super) fn new(mut tree: Tree, window: WindowState, refs: &mut Refs) -> Self {
        outline(&mut tree.nodes);
        let identities = identify(&tree.nodes, &window.scope());
        refs.assign(&mut tree.nodes, &identities);
        Self { tree, window, identities }
    }

    /// Every node, parents before their children.
    pub fn nodes(&self) -> &[Node] {
        &self.tree.nodes
    }

    /// The nodes that can be read or acted on, each of which has a ref.
    pub fn listed(&self) -> impl Iterator<Item = &Node> + Clone {
        self.nodes().iter().filter(|node| node.reference.is_some())
    }

    /// The node with this ref.
    pub fn get(&self, reference: Ref) -> Option<&Node> {
        self.nodes().iter().find(|node| node.reference == Some(reference))
    }

    /// The innermost node that has the focus.
    pub fn focused(&self) -> Option<&Node> {
        self.nodes().iter().rfind(|node| node.focused)
    }

    /// The node that holds `node`.
    pub fn parent(&self, node: &Node) -> Option<&Node> {
        self.nodes().get(node.place.parent?)
    }

    /// The app that the tree belongs to.
    pub fn package(&self) -> &str {
        &self.nodes()[0].package
    }

    /// What the window manager said just after the tree was read.
    pub fn window(&self) -> &WindowState {
        &self.window
    }

    /// Quarter turns from the display's natural orientation.
    pub fn rotation(&self) -> Option<u8> {
        self.tree.rotation
    }

    /// The dump as the device wrote it.
    pub fn xml(&self) -> &str {
        &self.tree.xml
    }

    /// The app whose window has the focus, if that is not the app that the tree belongs to.
    pub fn other_app_in_front(&self) -> Option<&str> {
        let focused = self.window.focus.as_ref()?.app()?;
        // Some system dialogs draw an activity of one package with the views of another.
        let owner = self.window.focus.as_ref()?.package.as_deref();
        Some(focused).filter(|app| *app != self.package() && owner != Some(self.package()))
    }

    /// Whether content may be missing: web pages and Flutter build their trees only after a first request, and what a
    /// game, a map or a video draws is never in one.
    pub fn may_be_incomplete(&self) -> bool {
        let is_readable = |node: &Node| !node.name.is_empty() || !node.text.is_empty();
        let readable = || self.nodes().iter().filter(|node| is_readable(node));
        // A canvas, and on older devices a surface, has the plainest class. So has a backdrop, but that has text on it.
        let is_canvas = |node: &Node| {
            node.class_name == "android.view.View"
                && node.bounds.area() >= self.nodes()[0].bounds.area() / 3
                && readable().all(|other| std::ptr::eq(other, node) || !node.bounds.contains(other.center()))
        };
        let hides_content = |(at, node): (usize, &Node)| {
            let is_lazy = node.role == Role::Web || node.class_name.contains("Flutter");
            node.class_is(&["SurfaceView", "TextureView", "VideoView"]) && node.bounds.area() > 0
                || is_lazy && !self.inside(at).iter().any(is_readable)
                || self.inside(at).is_empty() && is_canvas(node)
        };
        readable().next().is_none() || self.nodes().iter().enumerate().any(hides_content)
    }

    /// Whether both show the same nodes with the same text in the same places.
    pub fn looks_like(&self, other: &Self) -> bool {
        fn looks(node: &Node) -> (&str, &str, &str, Bounds) {
            (&node.resource_id, &node.text, &node.content_desc, node.bounds)
        }
        self.nodes().iter().map(looks).eq(other.nodes().iter().map(looks))
    }

    /// The descendants of the node at this index.
    pub(super) fn inside(&self, at: usize) -> &[Node] {
        &self.nodes()[at + 1..self.nodes()[at].place.end]
    }

    pub(super) fn resembling(&self, identity: Identity) -> Vec<&Node> {
        let twins = self.identities.iter().filter(|(_, other)| identity.resembles(other));
        twins.map(|(at, _)| &self.nodes()[*at]).collect()
    }

    /// Where to tap `node`: its centre, unless another control lies over that and leaves room elsewhere.
    pub fn tap_point(&self, node: &Node) -> Point {
        const SHARES: [i32; 5] = [50, 30, 70, 10, 90];
        let later = self.nodes().iter().skip_while(|other| !std::ptr::eq(*other, node)).skip(1);
        let covers: Vec<Bounds> = later.filter(|other| other.clickable).map(|other| other.bounds).collect();
        let points = SHARES.iter().flat_map(|down| SHARES.map(|across| node.bounds.at_percent(across, *down)));
        let mut free = points.filter(|point| !covers.iter().any(|cover| cover.contains(*point)));
        free.next().unwrap_or(node.center())
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Snapshot", 3)?;
        fields.serialize_field("package", self.package())?;
        fields.serialize_field("window", &self.window)?;
        fields.serialize_field("nodes", &self.listed().collect::<Vec<_>>())?;
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{from_xml, screen};

    #[test]
    fn a_tap_on_a_row_avoids_the_button_in_its_middle() {
        let snapshot = screen("View 'Row' clickable [0,0][1000,100]\n Button 'Delete' clickable [400,0][600,100]");
        let [row, button] = snapshot.nodes() else { panic!() };
        assert_eq!((snapshot.tap_point(row), snapshot.tap_point(button)), ((300, 50).into(), (500, 50).into()));
    }

    #[test]
    fn an_empty_web_page_may_not_have_been_built_yet() {
        assert!(screen("TextView 'Title'\nWebView").may_be_incomplete());
        assert!(!screen("WebView\n TextView 'Hello'").may_be_incomplete());
    }

    #[test]
    fn a_surface_or_a_large_bare_view_may_be_drawn_on() {
        let in_window = |nodes| screen(&format!("Frame [0,0][900,900]\n {nodes}")).may_be_incomplete();
        assert!(in_window("android.view.View 'Game view' [0,0][900,900]"));
        assert!(in_window("Text 'Chart'\n android.view.View [0,200][900,900]"));
        assert!(in_window("android.view.TextureView [0,0][900,900]\n Button 'Zoom'"));
        assert!(!in_window("android.view.View [0,0][900,900]\n Text 'On a backdrop'"));
        assert!(!in_window("Text 'Above a rule'\n android.view.View [0,200][900,202]"));
    }

    #[test]
    fn of_the_real_screens_only_the_one_with_an_empty_web_view_is_incomplete() {
        for (name, dump) in crate::corpus("uiautomator").into_iter().filter(|(name, _)| name.ends_with(".xml")) {
            let snapshot = from_xml(&mut Default::default(), &String::from_utf8_lossy(&dump)).unwrap();
            assert_eq!(snapshot.may_be_incomplete(), name == "compose-player-webview.xml", "{name}");
        }
    }
}
